import { DAY, WEEK } from "../../core/time.ts";
import { isWeekLong, type Window } from "./usage.ts";

export type Pace = {
  /** Where an even spread over the week would be. */
  expectedPercent: number;
  isAhead: boolean;
  /** When the window fills at the week's average rate so far. Absent while nothing is used. */
  runsOutAt?: number;
  lastsToReset: boolean;
};

const AHEAD_BY_POINTS = 15;

/** The forecast for a week-long window, as of its reading. The first day is too short to judge by. */
export function weeklyPace(window: Window): Pace | undefined {
  const { percent, resetsAt, readAt } = window;
  if (!isWeekLong(window) || resetsAt === undefined) return undefined;
  const elapsed = WEEK - (resetsAt - readAt);
  if (elapsed < DAY) return undefined;
  const expectedPercent = Math.min(100, (elapsed / WEEK) * 100);
  const runsOutAt = percent > 0 ? readAt + (Math.max(0, 100 - percent) / percent) * elapsed : undefined;
  const lastsToReset = runsOutAt === undefined || runsOutAt >= resetsAt;
  return { expectedPercent, isAhead: percent - expectedPercent >= AHEAD_BY_POINTS, runsOutAt, lastsToReset };
}

/** When a week-long window fills at its rate so far, if that is before its reset. */
export function runsOutEarly(window: Window): number | undefined {
  const pace = window.percent < 100 ? weeklyPace(window) : undefined;
  return pace?.lastsToReset === false ? pace.runsOutAt : undefined;
}
