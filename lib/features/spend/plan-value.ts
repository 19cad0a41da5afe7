// What each plan gave for its price: its usage at API prices, the quota that expired, and the time at a limit.
import { sizesOf } from "../../accounts/forecast/forecast.ts";
import { readCalibration } from "../../accounts/forecast/read.ts";
import { planName } from "../../accounts/logins/plans.ts";
import { poolsFor } from "../../accounts/routing/pools.ts";
import { type Reading, readReadings, risesOf } from "../../accounts/usage/readings.ts";
import type { Context } from "../../core/context.ts";
import { HOUR, WEEK } from "../../core/time.ts";
import { SLOT } from "./ledger.ts";
import { type Demand, type Outcome, replay, type Seat } from "./replay.ts";
import { DAYS_IN_MONTH, type SpendReport, type Sum, sumOf } from "./report.ts";
import { type Subscription, subscriptions } from "./subscriptions.ts";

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
type History = Subscription & { seat: Seat; weekly: Reading[]; blocked: Span[] };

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
    const demand = demandOf(pool, since - WEEK, before);
    const play = (seats: Seat[]): Outcome => replay(seats, demand, since);
    const seats = pool.map(({ seat }) => seat);
    const asItIs = play(seats);
    return members.map(({ account, name, seat, weekly, blocked }): PlanValue => {
      const monthlyUsd = report.plans.find((plan) => plan.account === name)?.monthlyUsd;
      const hours = blocked.reduce((sum, [from, to]) => sum + Math.max(0, to - Math.max(from, since)) / HOUR, 0);
      const without = play(seats.filter((other) => other !== seat));
      const withAnother = play([...seats, { ...seat, resetsAt: seat.resetsAt + WEEK / 2 }]);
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

function historyOf(ctx: Context, subscription: Subscription, since: number, before: number): History {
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
  return { ...subscription, seat: { ...sizesOf(subscription, readCalibration(ctx)), resetsAt }, weekly, blocked };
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
function demandOf(pool: History[], since: number, before: number): Demand {
  const start = Math.floor(since / SLOT) * SLOT;
  const slotOf = (at: number): number => Math.floor((at - start) / SLOT);
  const amounts = new Array<number>(slotOf(before) + 1).fill(0);
  for (const { seat, weekly } of pool) {
    for (const { from, at, points, isUnattended } of risesOf(weekly)) {
      if (isUnattended || at < start) continue;
      // A rise after a long gap between readings is taken as a point an hour, up to the reading.
      const [first, last] = [slotOf(Math.max(start, from, at - points * HOUR)), slotOf(at)];
      const each = (seat.week * points) / 100 / (last - first + 1);
      for (let slot = first; slot <= last; slot++) amounts[slot] = (amounts[slot] ?? 0) + each;
    }
  }
  const isStopped = (at: number): boolean =>
    pool.every(({ blocked }) => blocked.some(([from, to]) => from <= at && at < to));
  const seen = [...amounts];
  for (const [stoppedAt] of pool.flatMap(({ blocked }) => blocked).filter(([at]) => at >= start && isStopped(at))) {
    const stop = slotOf(stoppedAt);
    const lately = seen.slice(Math.max(0, stop + 1 - CARRY_ON_SLOTS), stop + 1);
    const pace = lately.reduce((sum, amount) => sum + amount, 0) / CARRY_ON_SLOTS;
    for (let slot = stop + 1; slot <= stop + CARRY_ON_SLOTS && isStopped(start + slot * SLOT); slot++)
      amounts[slot] = pace;
  }
  return { start, amounts };
}
