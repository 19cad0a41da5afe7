import type { Context } from "../../core/context.ts";
import { DAY, MINUTE, SECOND } from "../../core/time.ts";
import { resumeAfterReset } from "./wait-for-room.ts";
import { askUserToContinue, callingSession, endStall, readStall, type Stall, wake } from "./wake.ts";

// Timers stand still while the machine sleeps, so the clock is read again this often.
const MAX_SLEEP = 5 * SECOND;
const MAX_LIFETIME = DAY + MINUTE;

/** Waits, then takes the next step for a session that an error has stopped. It runs as a worker. */
export async function followUp(ctx: Context, sessionId: string, dueAt: number): Promise<void> {
  while (performance.now() < MAX_LIFETIME) {
    const stall = readStall(ctx, sessionId);
    if (stall?.dueAt !== dueAt) return;
    // The session has ended, or `/clear` has given it another id.
    if (callingSession(ctx)?.sessionId !== sessionId) return endStall(ctx, sessionId);
    if (ctx.now() >= dueAt) return await takeStep(ctx, sessionId, stall);
    await Bun.sleep(Math.min(MAX_SLEEP, dueAt - ctx.now()));
  }
}

async function takeStep(ctx: Context, sessionId: string, stall: Stall): Promise<void> {
  endStall(ctx, sessionId);
  if (stall.next === "reset") return await resumeAfterReset(ctx, sessionId, stall);
  if (callingSession(ctx)?.status === "busy" && stall.next === "confirm") return;
  await (stall.next === "wake" ? wake : askUserToContinue)(ctx, sessionId, stall.news);
}
