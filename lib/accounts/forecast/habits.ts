// When a person works and how much, learned from how their weekly meters rose. Night jobs are left out.

import { sum } from "../../core/sum.ts";
import { DAY, HOUR, MINUTE, WEEK } from "../../core/time.ts";
import { type Reading, risesOf } from "../usage/readings.ts";

/** One account's readings of a week-long meter, and the amount of work that fills it. */
export type History = { size: number; readings: Reading[] };

export type Habits = {
  /** The work of a usual week, in the unit of the sizes. */
  perWeek: number;
  /** The share of that work in each hour of the week, from Monday 00:00 local time. */
  shares: number[];
  /** How much one working day differs from the next: the standard deviation over the mean. */
  daySpread: number;
  /** How far `perWeek` itself may be off, in the same terms. */
  levelSpread: number;
  /** How long the meters have been watched. */
  days: number;
};

export const HISTORY = 6 * WEEK;
export const HOURS_A_WEEK = WEEK / HOUR;
export const EVERY_HOUR = Array.from({ length: HOURS_A_WEEK }, (_, hour) => hour);
export const WORKING_DAYS = 5;

const HALF_LIFE_HOURS = 3 * HOURS_A_WEEK;
// The part of an hour's share that comes from that very day of the week.
const OWN_DAY = 0.25;

// What is assumed of a new user, and how many weeks of their own history weigh as much as each assumption.
const ASSUMED_LOAD = { value: 0.75, weeks: 0.3 };
const ASSUMED_DAY_SPREAD = { value: 0.7, weeks: 1.5 };
const ASSUMED_HOURS = {
  value: normalised(EVERY_HOUR.map((hour) => (isWeekend(hour) ? 0.6 : 1) * (isOfficeHour(hour) ? 1 : 0.2))),
  weeks: 0.1,
};

/** `knownHours` are the shares that the ledger shows. It often reaches back further than the meters do. */
export function learnHabits(histories: History[], now: number, knownHours?: number[]): Habits {
  const firstReading = Math.min(now, ...histories.map(({ readings }) => readings[0]?.at ?? now));
  const watched = Math.min(HISTORY, now - firstReading);
  const thisHour = hourOfWeek(now);
  const hourAt = (age: number): number => (((thisHour - age) % HOURS_A_WEEK) + HOURS_A_WEEK) % HOURS_A_WEEK;
  const uses = histories.map((history) => hourlyUse(history, now));
  const total = Array.from({ length: Math.floor(watched / HOUR) }, (_, age) => sum(uses.map((use) => use[age] ?? 0)));
  const shares = learnShares(total, hourAt, knownHours ?? ASSUMED_HOURS.value);

  const assumedWeeks = ASSUMED_LOAD.weeks * Math.max(0, 1 - watched / WEEK);
  const paces = uses.map((use, index) => {
    const weeks = decayedSum(use.map((_, age) => shares[hourAt(age)] ?? 0));
    const assumed = ASSUMED_LOAD.value * (histories[index]?.size ?? 0) * assumedWeeks;
    // The first hours of an account that joins the others would otherwise be taken for its pace all week.
    return (decayedSum(use) + assumed) / Math.max(weeks + assumedWeeks, Math.min(0.5, watched / WEEK));
  });
  const perWeek = sum(paces);
  const daySpread = learnDaySpread(total, (age) => perWeek * (shares[hourAt(age)] ?? 0));
  const levelSpread = daySpread / Math.sqrt(WORKING_DAYS * (1 + watched / WEEK));
  return { perWeek, shares, daySpread, levelSpread, days: watched / DAY };
}

export function hourOfWeek(at: number): number {
  const date = new Date(at);
  return ((date.getDay() + 6) % 7) * 24 + date.getHours();
}

/** The start of the hour on the local clock, which in some time zones is not a whole hour of UTC. */
export function startOfHour(at: number): number {
  return Math.floor(at / MINUTE) * MINUTE - new Date(at).getMinutes() * MINUTE;
}

export function normalised(values: number[]): number[] {
  const total = sum(values);
  return values.map((value) => value / total);
}

/** The work in each hour that the readings cover, the current hour first. */
function hourlyUse({ size, readings }: History, now: number): number[] {
  const hourEnds = startOfHour(now) + HOUR;
  const ageOf = (at: number): number => Math.floor((hourEnds - 1 - at) / HOUR);
  const past = readings.filter(({ at }) => at <= now);
  const [first] = past;
  if (!first) return [];
  const since = Math.max(now - HISTORY, Math.min(first.at, (first.resetsAt ?? Infinity) - WEEK));
  const use = new Array<number>(ageOf(since) + 1).fill(0);
  for (const { from, at, points, isUnattended } of risesOf(past)) {
    if (isUnattended) continue;
    // A small rise happened just before it was seen. A large one after a gap was work elsewhere, spread over the gap.
    const hours = Math.ceil(Math.min((at - from) / HOUR, at === first.at ? Infinity : points)) || 1;
    const end = Math.min(use.length, ageOf(at) + hours);
    for (let age = ageOf(at); age < end; age++) use[age] = (use[age] ?? 0) + (size * points) / 100 / hours;
  }
  return use;
}

// A few weeks say little about one hour of one day, so each hour leans on the same hour of the days that are like it.
function learnShares(use: number[], hourAt: (age: number) => number, assumed: number[]): number[] {
  const perWeek = sum(use) / sum(use.map((_, age) => assumed[hourAt(age)] ?? 0));
  if (!(perWeek > 0)) return assumed;
  const used = assumed.map((share) => share * perWeek * ASSUMED_HOURS.weeks);
  const weeks = assumed.map(() => ASSUMED_HOURS.weeks);
  use.forEach((amount, age) => {
    const [hour, weight] = [hourAt(age), 0.5 ** (age / HALF_LIFE_HOURS)];
    used[hour] = (used[hour] ?? 0) + amount * weight;
    weeks[hour] = (weeks[hour] ?? 0) + weight;
  });
  const rateOf = (hours: number[]): number =>
    sum(hours.map((hour) => used[hour] ?? 0)) / sum(hours.map((hour) => weeks[hour] ?? 0));
  const alike = (hour: number): number[] =>
    (isWeekend(hour) ? [5, 6] : [0, 1, 2, 3, 4]).map((day) => day * 24 + (hour % 24));
  return normalised(EVERY_HOUR.map((hour) => OWN_DAY * rateOf([hour]) + (1 - OWN_DAY) * rateOf(alike(hour))));
}

function learnDaySpread(use: number[], expectedAt: (age: number) => number): number {
  const expected = use.map((_, age) => expectedAt(age));
  const days = Math.floor(use.length / 24);
  let [squares, scale] = [0, 0];
  for (let day = 0; day < days; day++) {
    const ofDay = (hours: number[]): number => sum(hours.slice(day * 24, day * 24 + 24));
    squares += (ofDay(use) - ofDay(expected)) ** 2;
    scale += ofDay(expected) ** 2;
  }
  const [seen, weeks] = [scale > 0 ? squares / scale : 0, scale > 0 ? days / 7 : 0];
  const assumed = ASSUMED_DAY_SPREAD;
  return Math.sqrt((seen * weeks + assumed.value ** 2 * assumed.weeks) / (weeks + assumed.weeks));
}

function decayedSum(byAge: number[]): number {
  const decay = 0.5 ** (1 / HALF_LIFE_HOURS);
  return byAge.reduceRight((older, value) => older * decay + value, 0);
}

function isWeekend(hour: number): boolean {
  return hour >= WORKING_DAYS * 24;
}

function isOfficeHour(hour: number): boolean {
  return hour % 24 >= 9 && hour % 24 < 19;
}
