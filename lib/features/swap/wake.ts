// Gets the calling session going again through its own inbox.

import { callerProfile } from "../../clients/claude/profile.ts";
import { liveSession, postMessage, type Session } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { startInBackground } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import { notify } from "../../os/notify.ts";
import { type Permit, requestWake } from "./brake.ts";
import { WAKES_PER_HOUR } from "./settings.ts";
import { endStall, readStall, type Stall, writeStall } from "./stall.ts";

// The woken client gets the processor to itself, and has usually ended the stall before a follow-up is needed.
const HEAD_START_MS = 200;
const TAKES_WITHIN = 8 * SECOND;

/** The registry's entry for the session whose hook this is, or was. */
export function callingSession(ctx: Context): Session | undefined {
  return liveSession(callerProfile(ctx), Number(ctx.env.CLAUDE_PID));
}

export function permitWake(ctx: Context, sessionId: string, occasion: string): Permit["verdict"] {
  return requestWake(ctx, { sessionId, kind: "swap", occasion, perHour: readSetting(ctx, WAKES_PER_HOUR) }).verdict;
}

/** Tells the model the news and asks it to carry on. If no turn starts, the user is told instead. */
export async function wake(ctx: Context, sessionId: string, news: string): Promise<void> {
  // A message would wait behind the limit menu, and then overrule whatever the user answered.
  if (callingSession(ctx)?.status !== "waiting") {
    const stall: Stall = { next: "confirm", news, dueAt: ctx.now() + TAKES_WITHIN };
    writeStall(ctx, sessionId, stall);
    const text = `${news} Continue the interrupted work from where it stopped. This message needs no reply.`;
    if (await tellModel(ctx, sessionId, text)) {
      await Bun.sleep(HEAD_START_MS);
      if (readStall(ctx, sessionId)?.dueAt === stall.dueAt) startFollowUp(ctx, sessionId, stall);
      return;
    }
  }
  await askUserToContinue(ctx, sessionId, news);
}

export async function tellModel(ctx: Context, sessionId: string, text: string): Promise<boolean> {
  const messagingSocketPath = ctx.env.CLAUDE_CODE_MESSAGING_SOCKET;
  return await postMessage(ctx, { sessionId, messagingSocketPath }, { from: "overkit", text });
}

export async function askUserToContinue(ctx: Context, sessionId: string, news: string): Promise<void> {
  endStall(ctx, sessionId);
  const { name, status } = callingSession(ctx) ?? {};
  const action = status === "waiting" ? "Close the menu and type" : "Type";
  const body = `${news} ${action} "continue" in ${name ? `the session "${name}"` : "the stopped session"}.`;
  await notify(ctx, { title: "A Claude session can carry on", body });
}

/** Leaves the next step to a detached process, which ends when it is taken or cancelled. */
export function postpone(ctx: Context, sessionId: string, stall: Stall): void {
  writeStall(ctx, sessionId, stall);
  startFollowUp(ctx, sessionId, stall);
}

function startFollowUp(ctx: Context, sessionId: string, { dueAt }: Stall): void {
  startInBackground(ctx, "swap-guard", ["follow-up", `--session=${sessionId}`, `--due=${dueAt}`]);
}
