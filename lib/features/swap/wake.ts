// Gets the calling session going again through its own inbox.

import { inTransaction } from "../../accounts/logins/state.ts";
import { type HookInput, isDriven } from "../../clients/claude/hook-protocol.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { liveSession, postMessage, type Session } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { HOUR, hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import { notify } from "../../os/notify.ts";
import { RETRY_SERVER_ERRORS, WAKES_PER_HOUR } from "./settings.ts";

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
  startWorker(ctx, "swap-guard", "follow-up", [sessionId, dueAt]);
}

// What is still to be done for a session that an error has stopped. Its next prompt, whoever sends it, cancels that.

export type Stall = { dueAt: number } & (
  | { next: "confirm"; news: string }
  | { next: "wake"; news: string }
  | { next: "reset"; cappedId: string; model?: string; stoppedAt: number }
);

const TOPIC = "stall";

export function readStall(ctx: Context, sessionId: string): Stall | undefined {
  return readNote<Stall>(ctx, TOPIC, sessionId);
}

export function writeStall(ctx: Context, sessionId: string, stall: Stall): void {
  writeNote(ctx, TOPIC, sessionId, stall);
}

export function endStall(ctx: Context, sessionId: string): void {
  if (readStall(ctx, sessionId)) deleteNote(ctx, TOPIC, sessionId);
}

// The client puts no limit on turns that a message starts, so a wake onto a capped account would loop without this.

/** One session's wakes of one kind in the last hour. An `occasion` is what changed, such as a switch. */
type Wakes = { occasion: string; at: number }[];

export type Permit = { verdict: "granted" | "repeated" | "exhausted"; wakes: Wakes };

function judgeWake(earlier: Wakes, occasion: string, perHour: number, now: number): Permit {
  const wakes = earlier.filter(({ at }) => !hasElapsed(at, HOUR, now));
  if (wakes.some((wake) => wake.occasion === occasion)) return { verdict: "repeated", wakes };
  if (wakes.length + 1 > perHour) return { verdict: "exhausted", wakes };
  return { verdict: "granted", wakes: [...wakes, { occasion, at: now }] };
}

export function requestWake(
  ctx: Context,
  request: { sessionId: string; kind: "swap" | "retry"; occasion: string; perHour: number },
): Permit {
  const { sessionId, kind, occasion, perHour } = request;
  // A session's subagents fail side by side, and the transaction makes their hooks take turns.
  return inTransaction(ctx, () => {
    const earlier = readNote<{ wakes: Wakes }>(ctx, `${kind}-wakes`, sessionId)?.wakes ?? [];
    const permit = judgeWake(earlier, occasion, perHour, ctx.now());
    if (permit.verdict === "granted") writeNote(ctx, `${kind}-wakes`, sessionId, { wakes: permit.wakes });
    return permit;
  });
}

const PAUSES = [30 * SECOND, 2 * MINUTE, 5 * MINUTE];

/** Has a turn that died of a passing fault carried on later, on the same account, if the user has asked for that. */
export function retryLater(ctx: Context, input: HookInput, news: string): void {
  if (input.agent_id || isDriven(ctx) || !readSetting(ctx, RETRY_SERVER_ERRORS)) return;
  const sessionId = input.session_id;
  const occasion = input.prompt_id ?? String(ctx.now());
  const { verdict, wakes } = requestWake(ctx, { sessionId, kind: "retry", occasion, perHour: PAUSES.length });
  const pause = PAUSES[wakes.length - 1];
  if (verdict === "granted" && pause) postpone(ctx, sessionId, { next: "wake", news, dueAt: ctx.now() + pause });
}
