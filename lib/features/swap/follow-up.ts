import { accountName } from "../../accounts/logins/account.ts";
import { accountById } from "../../accounts/logins/roster.ts";
import { callerSession } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { DAY, MINUTE, SECOND } from "../../core/time.ts";
import { isSamePool } from "./room.ts";
import { MAX_WAIT_MINUTES } from "./settings.ts";
import { moveIfRoom, resumesAfterReset } from "./wait-for-room.ts";
import { askUserToContinue, cancelWakeStep, permitWake, readWakeStep, type WakeStep, wake } from "./wake.ts";

// Timers stand still while the machine sleeps, so the clock is read again this often.
const MAX_SLEEP = 5 * SECOND;
const MAX_LIFETIME = DAY + MINUTE;

/** Waits, then takes the next step for a session that an error has stopped. It runs as a worker. */
export async function followUp(ctx: Context, sessionId: string, dueAt: number): Promise<void> {
  while (performance.now() < MAX_LIFETIME) {
    const step = readWakeStep(ctx, sessionId);
    if (step?.dueAt !== dueAt) return;
    // The session has ended, or `/clear` has given it another id.
    if (callerSession(ctx)?.sessionId !== sessionId) return cancelWakeStep(ctx, sessionId);
    if (ctx.now() >= dueAt) return await takeStep(ctx, sessionId, step);
    await Bun.sleep(Math.min(MAX_SLEEP, dueAt - ctx.now()));
  }
}

async function takeStep(ctx: Context, sessionId: string, step: WakeStep): Promise<void> {
  cancelWakeStep(ctx, sessionId);
  if (step.next === "reset") return await resumeAfterReset(ctx, sessionId, step);
  if (callerSession(ctx)?.status === "busy" && step.next === "confirm") return;
  await (step.next === "wake" ? wake : askUserToContinue)(ctx, sessionId, step.news);
}

async function resumeAfterReset(
  ctx: Context,
  sessionId: string,
  step: Extract<WakeStep, { next: "reset" }>,
): Promise<void> {
  const outcome = await moveIfRoom(ctx, step.model);
  if (!outcome || outcome.noRoom || !resumesAfterReset(ctx)) return;
  const { live, liveSince } = outcome;
  const capped = accountById(ctx, step.cappedId);
  // On the account that stopped it, the client carries on by itself, or has asked the user whether to.
  if (!capped || live.id === capped.id || !isSamePool(ctx, capped, live)) return;
  // The machine may have slept through the reset.
  if (ctx.now() - step.stoppedAt > (readSetting(ctx, MAX_WAIT_MINUTES) + 1) * MINUTE) return;
  if (permitWake(ctx, sessionId, `switch ${liveSince}`) !== "granted") return;
  await wake(ctx, sessionId, `${accountName(live)} has room again and is now in use.`);
}
