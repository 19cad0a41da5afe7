// The work that is to come, and how much of it a set of weekly meters can cover.

import { sum, sumBy } from "../../core/sum.ts";
import { HOUR, WEEK } from "../../core/time.ts";
import { type Habits, HOURS_A_WEEK, hourOfWeek, startOfHour, WORKING_DAYS } from "./habits.ts";

/** One account's weekly meter. Amounts are in the unit of the habits, and `fiveHour` is Infinity without that limit. */
export type Stock = { size: number; left: number; fiveHour: number; resetsAt: number };

/** The work from now until some time. `days` is that time counted in usual working days. */
type Demand = { mean: number; deviation: number; days: number };

/** A stock with the work up to its reset, and the part of it that is reserved so far. */
type Held = Stock & { demand: Demand; margin: number; reserve: number };

/** When work is likeliest to stop for lack of quota, until which reset, and the chance that it does. */
export type Stop = { at: number; until: number; chance: number; isReached: boolean };

// These were chosen with `bun run bench:nights`.
/** The reserve covers the usual work plus this many standard deviations. */
const MARGIN = 2.25;
/** The same while a later night could still use what is held back, so that caution costs nothing. */
const WIDE_MARGIN = 3.6;
const LAST_NIGHT_WITHIN = 30 * HOUR;
/** The margins hold at the `usual` share of all quota. Each tenth less, down to `least`, adds a tenth of `slope`. */
const LOAD = { least: 0.3, usual: 0.56, most: 0.8, slope: 4 };
/** The 5-hour windows that a working day fills on one account. Work comes in bursts, and a quiet window is lost. */
const WINDOWS_A_DAY = 2.2;
/** How much of its even part of the work an account is counted on to take before its reset. */
const SURE_PART = 0.5;

/** How much of each stock daytime work will probably need before its reset. `stocks` are in order of reset. */
export function reservesOf(stocks: Stock[], habits: Habits, now: number): number[] {
  const demands = stocks.map(({ resetsAt }) => demandUntil(habits, now, resetsAt));
  const capacity = sumBy(stocks, "size");
  const held = stocks.map((stock, index) => {
    const demand = demands[index] as Demand;
    // Under a 5-hour limit, one night can use only a small part of a week, so every night counts.
    const canWait = !Number.isFinite(stock.fiveHour) && stock.resetsAt - now > LAST_NIGHT_WITHIN;
    const margin = (canWait ? WIDE_MARGIN : MARGIN) + marginForLoad(habits, capacity);
    const reserve = Math.min(stock.left, throughput(stock, demand.days), highOf(demand, margin));
    return { ...stock, demand, margin, reserve };
  });
  const totals = held.map((horizon) => sum(held.map((one) => coverOf(one, horizon, capacity))));
  // The quota that expires first is released first, for as long as the rest covers the work up to every reset.
  for (const one of held) {
    const others = held.map((horizon, index) => (totals[index] ?? 0) - coverOf(one, horizon, capacity));
    const needs = held.map((horizon, index) => {
      const lacking = highOf(horizon.demand, one.margin) - (others[index] ?? 0);
      return Math.min(lacking, coverOf(one, horizon, capacity)) - refillOf(one, horizon);
    });
    one.reserve = Math.max(0, ...needs);
    for (const [index, horizon] of held.entries())
      totals[index] = (others[index] ?? 0) + coverOf(one, horizon, capacity);
  }
  return held.map(({ reserve }) => reserve);
}

/** Plays the next 7 days: what each stock has left at its reset, and the likeliest stop. `stocks` are in order of reset. */
export function playWeek(stocks: Stock[], habits: Habits, now: number): { unused: number[]; stop?: Stop } {
  const running = stocks.map((stock) => ({ ...stock }));
  const unused: number[] = [];
  let stop: Stop | undefined;
  let before: Demand = { mean: 0, deviation: 0, days: 0 };
  let from = now;
  const consider = (next: Stop): void => {
    if (next.chance > (stop?.chance ?? 0) && (stop?.chance ?? 0) < 0.5) stop = next;
  };
  for (const due of running) {
    const demand = demandUntil(habits, now, due.resetsAt);
    const available = sumBy(running, "left");
    consider(stopWithin({ from, until: due.resetsAt }, before.mean + available, habits, now));
    // Routing sends work to the account with most room, so each takes a part in step with what it has left.
    const share = available > 0 ? Math.min(1, (demand.mean - before.mean) / available) : 0;
    for (const stock of running)
      stock.left -= Math.min(stock.left * share, throughput(stock, demand.days - before.days));
    unused.push(due.left);
    [due.left, before, from] = [due.size, demand, due.resetsAt];
  }
  if (stocks[0] && from < now + WEEK) {
    const supply = before.mean + sumBy(running, "left");
    consider({ ...stopWithin({ from, until: now + WEEK }, supply, habits, now), until: stocks[0].resetsAt + WEEK });
  }
  return { unused, stop };
}

/** The stop within a span of time, if `supply` is all that there is for the work from now to its end. */
export function stopWithin(span: { from: number; until: number }, supply: number, habits: Habits, now: number): Stop {
  const { from, until } = span;
  if (supply <= 0) return { at: from, until, chance: 1, isReached: true };
  const demand = demandUntil(habits, now, until);
  // If usual work does not use it all, a stop is likeliest in the last working hours before the reset.
  const at = timeOf(habits, now, Math.min(supply, demand.mean - habits.perWeek / 100));
  return { at: Math.min(until, Math.max(from, at)), until, chance: chanceAbove(demand, supply), isReached: false };
}

// A wide margin costs a light user a small part of what would expire, and a heavy user nearly all of it.
function marginForLoad({ perWeek, days }: Habits, capacity: number): number {
  const change = LOAD.slope * (LOAD.usual - Math.min(LOAD.most, Math.max(LOAD.least, perWeek / capacity)));
  // A margin is narrowed only as the history grows to three weeks.
  return change > 0 ? change : change * Math.min(1, days / 21);
}

/** How much of the work up to the horizon's reset a stock can take. */
function coverOf(one: Held, horizon: Held, capacity: number): number {
  if (one.resetsAt >= horizon.resetsAt) return Math.min(one.reserve, throughput(one, horizon.demand.days));
  // What it has now helps with later days only by taking its part of the work before its own reset.
  return Math.min(one.reserve, (one.demand.mean * one.size * SURE_PART) / capacity) + refillOf(one, horizon);
}

function refillOf(one: Held, horizon: Held): number {
  if (one.resetsAt >= horizon.resetsAt) return 0;
  return Math.min(one.size, throughput(one, horizon.demand.days - one.demand.days));
}

function demandUntil(habits: Habits, now: number, until: number): Demand {
  const [first, start] = [hourOfWeek(now), startOfHour(now)];
  let weeks = 0;
  for (let hour = 0; start + hour * HOUR < until; hour++) {
    const length = Math.min(until, start + (hour + 1) * HOUR) - Math.max(now, start + hour * HOUR);
    weeks += ((habits.shares[(first + hour) % HOURS_A_WEEK] ?? 0) * length) / HOUR;
  }
  const days = weeks * WORKING_DAYS;
  // Days vary independently, but the hours of one day are busy or quiet together.
  const spread = Math.hypot(habits.daySpread * Math.min(Math.sqrt(days), 2 * days), habits.levelSpread * days);
  return { mean: habits.perWeek * weeks, deviation: (habits.perWeek / WORKING_DAYS) * spread, days };
}

/** The hour by which usual work adds up to `work`. */
function timeOf(habits: Habits, now: number, work: number): number {
  const first = hourOfWeek(now);
  let hour = 0;
  for (let done = 0; hour < HOURS_A_WEEK; hour++) {
    done += habits.perWeek * (habits.shares[(first + hour) % HOURS_A_WEEK] ?? 0);
    if (done >= work) break;
  }
  return startOfHour(now) + hour * HOUR;
}

function highOf({ mean, deviation }: Demand, margin: number): number {
  return mean + margin * deviation;
}

function throughput({ fiveHour }: Stock, days: number): number {
  return Number.isFinite(fiveHour) ? fiveHour * WINDOWS_A_DAY * days : Infinity;
}

// The logistic curve with this slope is within a point of the normal distribution.
function chanceAbove({ mean, deviation }: Demand, amount: number): number {
  return 1 / (1 + Math.exp((1.702 * (amount - mean)) / deviation));
}
