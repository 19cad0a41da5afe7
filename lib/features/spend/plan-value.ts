// What each plan gave for its price: its usage at API prices, the quota that expired, and the time at a limit.

import { sizesOf } from "../../accounts/forecast/forecast.ts";
import { readCalibration } from "../../accounts/forecast/read.ts";
import { planName } from "../../accounts/logins/plans.ts";
import { poolsFor } from "../../accounts/routing/pools.ts";
import { type Reading, readReadings, risesOf } from "../../accounts/usage/readings.ts";
import type { Context } from "../../core/context.ts";
import { sum } from "../../core/sum.ts";
import { HOUR, WEEK } from "../../core/time.ts";
import { SLOT } from "./ledger.ts";
import { type Subscription, subscriptions } from "./plans.ts";
import { DAYS_IN_MONTH, type SpendReport, type Sum, sumOf } from "./report.ts";

export type PlanValue = {
  account: string;
  plan: string;
  value: Sum;
  /** For the report's days. */
  priceUsd?: number;
  /** What was left of each week that was seen to end, in percent. */
  expired: number[];
  /** At the 5-hour or the weekly limit. Absent, like the replays, when the meters have no history. */
  blockedHours?: number;
  /** The work of the account's whole pool, played again. */
  replays?: Record<"asItIs" | "without" | "withAnother", Outcome>;
};

type Span = [from: number, to: number];
type PlanHistory = Subscription & { capacity: Capacity; weekly: Reading[]; blocked: Span[] };

// Blocked work leaves no trace on a meter. It is taken to have wanted the pace of the hours before, for as long again.
const CARRY_ON_SLOTS = (3 * HOUR) / SLOT;

export function planValues(ctx: Context, report: SpendReport): PlanValue[] {
  const [since, before] = report.span;
  // The replay starts a week early, so that its meters are as full as they were when the period began.
  const histories = subscriptions(ctx).map((one) => historyOf(ctx, one, since - WEEK, before));
  const rows = report.rows("account");
  const pools = Map.groupBy(histories, ({ account }) =>
    account.client === "codex" ? `codex:${planName(account)}` : poolsFor(ctx, account).toSorted().join(),
  );
  const values = [...pools.values()].flatMap((members) => {
    const pool = members.filter(({ account, weekly }) => !account.disabled || weekly.some(({ at }) => at >= since));
    const work = wantedWork(pool, since - WEEK, before);
    const play = (plans: Capacity[]): Outcome => replay(plans, work, since);
    const plans = pool.map(({ capacity }) => capacity);
    const asItIs = play(plans);
    return members.map(({ account, name, capacity, weekly, blocked }): PlanValue => {
      const monthlyUsd = report.plans.find((plan) => plan.account === name)?.monthlyUsd;
      const hours = sum(blocked.map(([from, to]) => Math.max(0, to - Math.max(from, since)) / HOUR));
      const without = play(plans.filter((other) => other !== capacity));
      const withAnother = play([...plans, { ...capacity, resetsAt: capacity.resetsAt + WEEK / 2 }]);
      return {
        account: name,
        plan: planName(account),
        value: sumOf(rows.filter((row) => row.name === name)),
        priceUsd: monthlyUsd && (monthlyUsd * report.days.length) / DAYS_IN_MONTH,
        expired: expiredIn(weekly, since, before),
        ...(weekly.length > 0 && { blockedHours: hours, replays: { asItIs, without, withAnother } }),
      };
    });
  });
  return values.filter(({ account }) => account === (report.scope.account ?? account));
}

function historyOf(ctx: Context, subscription: Subscription, since: number, before: number): PlanHistory {
  const read = (kind: "weekly" | "five_hour"): Reading[] =>
    readReadings(ctx, subscription.account.id, { kind }, since).filter(({ at }) => at < before);
  const weekly = read("weekly");
  const resetsAt = weekly.findLast((reading) => reading.resetsAt)?.resetsAt ?? since;
  const spans = [...fullSpans(weekly, WEEK, before), ...fullSpans(read("five_hour"), 5 * HOUR, before)];
  const blocked: Span[] = [];
  for (const span of spans.sort((one, other) => one[0] - other[0])) {
    const last = blocked.at(-1);
    if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
    else blocked.push(span);
  }
  return { ...subscription, capacity: { ...sizesOf(subscription, readCalibration(ctx)), resetsAt }, weekly, blocked };
}

function fullSpans(readings: Reading[], length: number, before: number): Span[] {
  return readings.flatMap(({ at, percent, resetsAt = at + length }, index): Span[] =>
    percent >= 100 ? [[at, Math.min(resetsAt, readings[index + 1]?.at ?? before)]] : [],
  );
}

function expiredIn(weekly: Reading[], since: number, before: number): number[] {
  return weekly.flatMap(({ at, percent, resetsAt }, index) => {
    const next = weekly[index + 1];
    // The readings of 0.1.0 have no reset time, so there a fall shows the end of a week.
    const endedAt = resetsAt ?? (next && next.percent < percent - 2 ? next.at : Infinity);
    const isLast = at < endedAt && endedAt <= (next?.at ?? before);
    return isLast && endedAt > since ? Math.max(0, 100 - percent) : [];
  });
}

/** Night jobs are left out, since they take only what is spare. */
function wantedWork(pool: PlanHistory[], since: number, before: number): WantedWork {
  const start = Math.floor(since / SLOT) * SLOT;
  const slotOf = (at: number): number => Math.floor((at - start) / SLOT);
  const amounts = new Array<number>(slotOf(before) + 1).fill(0);
  for (const { capacity, weekly } of pool) {
    for (const { from, at, points, isUnattended } of risesOf(weekly)) {
      if (isUnattended || at < start) continue;
      // A rise after a long gap between readings is taken as a point an hour, up to the reading.
      const [first, last] = [slotOf(Math.max(start, from, at - points * HOUR)), slotOf(at)];
      const each = (capacity.week * points) / 100 / (last - first + 1);
      for (let slot = first; slot <= last; slot++) amounts[slot] = (amounts[slot] ?? 0) + each;
    }
  }
  const isStopped = (at: number): boolean =>
    pool.every(({ blocked }) => blocked.some(([from, to]) => from <= at && at < to));
  const seen = [...amounts];
  for (const [stoppedAt] of pool.flatMap(({ blocked }) => blocked).filter(([at]) => at >= start && isStopped(at))) {
    const stop = slotOf(stoppedAt);
    const lately = seen.slice(Math.max(0, stop + 1 - CARRY_ON_SLOTS), stop + 1);
    const pace = sum(lately) / CARRY_ON_SLOTS;
    for (let slot = stop + 1; slot <= stop + CARRY_ON_SLOTS && isStopped(start + slot * SLOT); slot++)
      amounts[slot] = pace;
  }
  return { start, amounts };
}

/** The sizes of a plan's limits, and the time of any one of its weekly resets. */
type Capacity = { week: number; fiveHour: number; resetsAt: number };

/** The work that was wanted in each slot from `start` on, in the unit of the capacities. */
type WantedWork = { start: number; amounts: number[] };

/** Hours in which some work found no room, and that work's share of all of it. */
export type Outcome = { blockedHours: number; blockedPercent: number };

// Less than this is rounding, in the meters or in the sums.
const NEGLIGIBLE = 1e-6;

/** Plays past work, sending it to the plan that resets first. Slots before `countedFrom` only fill the meters. */
function replay(plans: Capacity[], { start, amounts }: WantedWork, countedFrom: number): Outcome {
  const meters = plans.map((capacity) => {
    const weekEnds = capacity.resetsAt + WEEK * (Math.floor((start - capacity.resetsAt) / WEEK) + 1);
    return { capacity, weekEnds, weekLeft: capacity.week, windowEnds: 0, windowLeft: 0 };
  });
  let [wanted, blocked, blockedSlots] = [0, 0, 0];
  for (const [index, amount] of amounts.entries()) {
    if (amount === 0) continue;
    const at = start + index * SLOT;
    for (const meter of meters) {
      for (; meter.weekEnds <= at; meter.weekEnds += WEEK) meter.weekLeft = meter.capacity.week;
    }
    let left = amount;
    for (const meter of meters.sort((one, other) => one.weekEnds - other.weekEnds)) {
      if (left <= NEGLIGIBLE || meter.weekLeft <= 0) continue;
      if (at >= meter.windowEnds) [meter.windowEnds, meter.windowLeft] = [at + 5 * HOUR, meter.capacity.fiveHour];
      const served = Math.min(left, meter.weekLeft, meter.windowLeft);
      meter.weekLeft -= served;
      meter.windowLeft -= served;
      left -= served;
    }
    if (at < countedFrom) continue;
    wanted += amount;
    if (left <= NEGLIGIBLE) continue;
    blocked += left;
    blockedSlots++;
  }
  return { blockedHours: (blockedSlots * SLOT) / HOUR, blockedPercent: wanted > 0 ? (100 * blocked) / wanted : 0 };
}
