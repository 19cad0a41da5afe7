// The week's spend in the statusline, and the formats of money and token counts that the reports share with it.
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { DAY, hasElapsed } from "../../core/time.ts";

type WeekSpend = { at: number; costUsd: number; isPartial: boolean; multiple?: number };

/** Nothing until there is usage, and nothing from a note so old that it is about another week. */
export function spendText(ctx: Context): string | undefined {
  const week = readNote<WeekSpend>(ctx, "spend", "week");
  if (!week?.costUsd || hasElapsed(week.at, DAY, ctx.now())) return undefined;
  const plans = week.multiple === undefined ? "" : ` · ${formatMultiple(week.multiple)} plan`;
  return `💵 ${formatShortUsd(week.costUsd)}${week.isPartial ? "+" : ""}/7d${plans}`;
}

export function writeWeek(ctx: Context, week: Omit<WeekSpend, "at">): void {
  writeNote(ctx, "spend", "week", { ...week, at: ctx.now() });
}

/** "$1,812.40". Loading Intl for this would take a fifth of a render's time. */
export function formatUsd(usd: number): string {
  return `$${usd.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ",")}`;
}

/** "812", "1.8k", "46M", "1.2B" */
export function formatCount(count: number): string {
  let [value, unit] = [count, 0];
  for (; value >= 999.5 && unit < 4; unit++) value /= 1000;
  return value.toFixed(unit > 0 && value < 9.95 ? 1 : 0) + ["", "k", "M", "B", "T"][unit];
}

/** "$4.20", "$812", "$1.8k" */
export function formatShortUsd(usd: number): string {
  return usd < 9.995 ? formatUsd(usd) : `$${formatCount(usd)}`;
}

export function formatMultiple(multiple: number): string {
  return `${multiple.toFixed(1)}×`;
}
