// The forecast in the statusline, from a note that a worker keeps fresh.
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { formatTime, formatWeekday, HOUR, hasElapsed } from "../../core/time.ts";

/** `stopAt` is set when a stop is more likely than not. `spare` is in percent of the whole pool's week. */
type Segment = { at: number; stopAt?: number; spare?: number };

export function planText(ctx: Context): string | undefined {
  const segment = readNote<Segment>(ctx, "plan", "segment");
  if (!segment || hasElapsed(segment.at, HOUR, ctx.now())) return undefined;
  const { stopAt, spare } = segment;
  if (stopAt !== undefined) return `📅 runs out ~${formatWeekday(stopAt)} ${formatTime(stopAt)}`;
  return spare ? `📅 ${spare}% spare` : undefined;
}

export function writeSegment(ctx: Context, segment: Omit<Segment, "at">): void {
  writeNote(ctx, "plan", "segment", { ...segment, at: ctx.now() });
}
