// The life cycle of a wake: a message to a stopped session's inbox that starts its next turn. A wake is counted against
// an hourly limit, sent at once or after a delay, and then checked by follow-up.ts. Any prompt cancels a pending step.

import { inTransaction } from "../../accounts/logins/state.ts";
import { type HookInput, isDriven } from "../../clients/claude/hook-protocol.ts";
import { postMessage } from "../../clients/claude/inbox.ts";
import { callerSession } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { HOUR, hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import { notify } from "../../os/notify.ts";
import { RETRY_SERVER_ERRORS, WAKES_PER_HOUR } from "./settings.ts";

/** What to do for a stopped session at `dueAt`: check that a wake started a turn, wake it, or look for room. */
export type WakeStep = { dueAt: number } & (
  | { next: "confirm" | "wake"; news: string }
  | { next: "reset"; cappedId: string; model?: string; stoppedAt: number }
);

/** One session's wakes of one kind in the last hour. An `occasion` names what changed, such as one switch. */
type Wakes = { occasion: string; at: number }[];

type WakeVerdict = "granted" | "repeated" | "exhausted";

const TOPIC = "stall";
// Within this time the woken client has usually sent its prompt, and then no follow-up process is needed.
const HEAD_START_MS = 200;
const CONFIRM_AFTER = 8 * SECOND;
const RETRY_DELAYS = [30 * SECOND, 2 * MINUTE, 5 * MINUTE];

/** The client puts no limit on turns that a message starts, so without one here, a capped session would loop. */
export function permitWake(ctx: Context, sessionId: string, occasion: string): WakeVerdict {
  return countWake(ctx, sessionId, { topic: "swap-wakes", occasion, perHour: readSetting(ctx, WAKES_PER_HOUR) })
    .verdict;
}

/** After a temporary error, wakes the session later on the same account, if the user has turned that on. */
export function retryLater(ctx: Context, input: HookInput, news: string): void {
  if (input.agent_id || isDriven(ctx) || !readSetting(ctx, RETRY_SERVER_ERRORS)) return;
  const sessionId = input.session_id;
  const occasion = input.prompt_id ?? String(ctx.now());
  const { verdict, earlier } = countWake(ctx, sessionId, {
    topic: "retry-wakes",
    occasion,
    perHour: RETRY_DELAYS.length,
  });
  const delay = RETRY_DELAYS[earlier];
  if (verdict === "granted" && delay) scheduleStep(ctx, sessionId, { next: "wake", news, dueAt: ctx.now() + delay });
}

function countWake(
  ctx: Context,
  sessionId: string,
  { topic, occasion, perHour }: { topic: string; occasion: string; perHour: number },
): { verdict: WakeVerdict; earlier: number } {
  // Several subagents of a session can fail at once, and the transaction makes their hooks take turns.
  return inTransaction(ctx, () => {
    const noted = readNote<{ wakes: Wakes }>(ctx, topic, sessionId)?.wakes ?? [];
    const wakes = noted.filter(({ at }) => !hasElapsed(at, HOUR, ctx.now()));
    const earlier = wakes.length;
    if (wakes.some((wake) => wake.occasion === occasion)) return { verdict: "repeated", earlier };
    if (earlier + 1 > perHour) return { verdict: "exhausted", earlier };
    writeNote(ctx, topic, sessionId, { wakes: [...wakes, { occasion, at: ctx.now() }] });
    return { verdict: "granted", earlier };
  });
}

/** Tells the model the news and asks it to carry on. If no turn starts, the user is told instead. */
export async function wake(ctx: Context, sessionId: string, news: string): Promise<void> {
  // A message would wait behind the limit menu, and then overrule whatever the user answered.
  if (callerSession(ctx)?.status !== "waiting") {
    const step: WakeStep = { next: "confirm", news, dueAt: ctx.now() + CONFIRM_AFTER };
    writeNote(ctx, TOPIC, sessionId, step);
    const text = `${news} Continue the interrupted work from where it stopped. This message needs no reply.`;
    if (await tellModel(ctx, sessionId, text)) {
      await Bun.sleep(HEAD_START_MS);
      if (readWakeStep(ctx, sessionId)?.dueAt === step.dueAt) startFollowUp(ctx, sessionId, step);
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
  cancelWakeStep(ctx, sessionId);
  const { name, status } = callerSession(ctx) ?? {};
  const action = status === "waiting" ? "Close the menu and type" : "Type";
  const body = `${news} ${action} "continue" in ${name ? `the session "${name}"` : "the stopped session"}.`;
  await notify(ctx, { title: "A Claude session can carry on", body });
}

/** Leaves the next step to a detached process, which ends when it is taken or cancelled. */
export function scheduleStep(ctx: Context, sessionId: string, step: WakeStep): void {
  writeNote(ctx, TOPIC, sessionId, step);
  startFollowUp(ctx, sessionId, step);
}

function startFollowUp(ctx: Context, sessionId: string, { dueAt }: WakeStep): void {
  startWorker(ctx, "swap-guard", "follow-up", [sessionId, dueAt]);
}

export function readWakeStep(ctx: Context, sessionId: string): WakeStep | undefined {
  return readNote<WakeStep>(ctx, TOPIC, sessionId);
}

export function cancelWakeStep(ctx: Context, sessionId: string): void {
  if (readWakeStep(ctx, sessionId)) deleteNote(ctx, TOPIC, sessionId);
}
