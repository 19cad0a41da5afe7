// How an account's week has gone, and where it is heading.

import { runsOutEarly, weeklyPace } from "../../accounts/usage/pace.ts";
import type { Window } from "../../accounts/usage/usage.ts";
import { type Paint, pressureStyle } from "../../core/text.ts";
import { WEEK } from "../../core/time.ts";

export type Sample = { at: number; percent: number };
export type Week = Pick<Window, "percent" | "resetsAt" | "readAt"> & { samples: Sample[] };

const LEVELS = "▁▂▃▄▅▆▇█";

/** The week from its start to its reset, left to right. A dot is a time still to come, or before the first reading. */
export function sparkline(week: Week, cells: number, { now, paint }: { now: number; paint: Paint }): string {
  const start = (week.resetsAt ?? Infinity) - WEEK;
  const readings = [...week.samples, { at: week.readAt, percent: week.percent }].filter(({ at }) => at >= start);
  const span = WEEK / cells;
  return Array.from({ length: cells }, (_, index) => {
    const from = start + index * span;
    const reading = from <= now && readings.findLast(({ at }) => at < from + span);
    if (!reading) return paint("dim", "·");
    const level = Math.min(LEVELS.length - 1, Math.floor((reading.percent / 100) * LEVELS.length));
    return paint(pressureStyle(reading.percent), LEVELS.charAt(level));
  }).join("");
}

/** The share that the week's rate so far comes to by its reset. Nothing for a week that is used up, or too young. */
export function forecast(week: Week): { percent: number; runsOutAt?: number } | undefined {
  const window = { ...week, kind: "weekly" as const };
  const pace = week.percent < 100 ? weeklyPace(window) : undefined;
  return pace && { percent: Math.round((week.percent / pace.expectedPercent) * 100), runsOutAt: runsOutEarly(window) };
}
