// The week's spend in the statusline.
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { DAY, hasElapsed } from "../../core/time.ts";
import { formatMultiple, formatShortUsd } from "./amounts.ts";

type Week = { at: number; costUsd: number; isPartial: boolean; multiple?: number };

/** Nothing until there is usage, and nothing from a note so old that it is about another week. */
export function spendText(ctx: Context): string | undefined {
  const week = readNote<Week>(ctx, "spend", "week");
  if (!week?.costUsd || hasElapsed(week.at, DAY, ctx.now())) return undefined;
  const plans = week.multiple === undefined ? "" : ` · ${formatMultiple(week.multiple)} plan`;
  return `💵 ${formatShortUsd(week.costUsd)}${week.isPartial ? "+" : ""}/7d${plans}`;
}

export function writeWeek(ctx: Context, week: Omit<Week, "at">): void {
  writeNote(ctx, "spend", "week", { ...week, at: ctx.now() });
}
