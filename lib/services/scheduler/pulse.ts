// When a tick last came. Sessions start one when the scheduler has fallen silent, or there is none.
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";

export type Pulse = { at: number; scheduledAt?: number };

const OVERDUE_AFTER = 2 * MINUTE;

export function readPulse(ctx: Context): Pulse | undefined {
  return readNote(ctx, "tick", "pulse");
}

export function notePulse(ctx: Context, isScheduled = false): void {
  const at = ctx.now();
  writeNote(ctx, "tick", "pulse", { at, scheduledAt: isScheduled ? at : readPulse(ctx)?.scheduledAt } satisfies Pulse);
}

export default async function tickIfOverdue(ctx: Context): Promise<undefined> {
  const pulse = readPulse(ctx);
  if (pulse && !hasElapsed(pulse.at, OVERDUE_AFTER, ctx.now())) return;
  notePulse(ctx);
  // The first hook only starts the clock, which gives a new scheduler entry its chance.
  if (pulse) await (await import("./start.ts")).startTick(ctx);
}
