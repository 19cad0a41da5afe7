// The forecast in the statusline, from a note that a worker keeps fresh.
import type { Stop } from "../../accounts/forecast/demand.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { formatTime, formatWeekday, HOUR, hasElapsed } from "../../core/time.ts";

/** `stop` is set when one is more likely than not. `spare` is in percent of the whole pool's week. */
type PlanSegment = { at: number; stop?: Stop; spare?: number };

export function planText(ctx: Context): string | undefined {
  const segment = readNote<PlanSegment>(ctx, "plan", "segment");
  if (!segment || hasElapsed(segment.at, HOUR, ctx.now())) return undefined;
  const { stop, spare } = segment;
  if (stop?.isReached) return `📅 used up until ${formatWeekday(stop.until)} ${formatTime(stop.until)}`;
  if (stop) return `📅 runs out ~${formatWeekday(stop.at)} ${formatTime(stop.at)}`;
  return spare ? `📅 ${spare}% spare` : undefined;
}

export function writeSegment(ctx: Context, segment: Omit<PlanSegment, "at">): void {
  writeNote(ctx, "plan", "segment", { ...segment, at: ctx.now() });
}
