// Where each limit went: the ledger's calls joined to the history of the meters.

import { readReadings, risesOf } from "../../accounts/usage/readings.ts";
import { appliesTo, currentWindows, type Window, windowLabel } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { sumBy } from "../../core/sum.ts";
import { HOUR, MINUTE, WEEK } from "../../core/time.ts";
import { readCalls, type Total } from "./ledger.ts";
import { type Subscription, subscriptions } from "./plans.ts";
import { quotaWeight } from "./prices.ts";
import type { ShareGrouping, SpendReport } from "./report.ts";
import { learnCorrections, learnRate, READING_LAG, splitRises, type Weighed } from "./shares.ts";

/** Points of one limit by name, largest first. */
export type Shares = Map<string, number>;

/** One limit of one account. Over several of its windows, `percent` can pass 100. */
export type LimitUse = {
  account: string;
  limit: string;
  since: number;
  resetsAt?: number;
  percent: number;
  elsewhere: number;
  /** Whether there were enough readings to notice use from elsewhere during logged work. */
  isCalibrated: boolean;
  shares: Record<ShareGrouping, Shares>;
  /** What each session took in the last hour. */
  lastHour: Shares;
};

type Call = Weighed & { total: Total };

const ENOUGH_RISES = 8;

/** For each limit's present window, or else for the report's period. */
export function limitUses(ctx: Context, report: SpendReport, hasPeriod: boolean): LimitUse[] {
  const { scope } = report;
  const accounts = subscriptions(ctx).filter(({ name }) => name === (scope.account ?? name));
  if (!accounts.some(({ usage }) => usage.windows.length > 0)) return [];
  const now = ctx.now();
  const period = hasPeriod ? { since: report.span[0], before: report.span[1] } : undefined;
  // A week that has just begun has too few readings, so the rate is learned from the one before as well.
  const learnedFrom = Math.min(period?.since ?? now, now - 2 * WEEK);
  const calls = readCalls(ctx, learnedFrom, Infinity).map(({ at, total, ...tokens }): Call => {
    return { at, total, model: total.model, weight: quotaWeight(tokens, report.priceOf(total.model), total.client) };
  });
  const byAccount = Map.groupBy(calls, ({ total }) => scope.accountOf(total));

  const useOf = ({ account, name }: Subscription, window: Window): LimitUse => {
    const length = window.minutes ? window.minutes * MINUTE : window.kind === "five_hour" ? 5 * HOUR : WEEK;
    const rises = risesOf(readReadings(ctx, account.id, window, learnedFrom), length);
    const logged = (byAccount.get(name) ?? []).filter(({ model }) => appliesTo(window, model));
    // Calls before the meter's history begins, or since its last reading, are not in its rises.
    const isMetered = ({ at }: Call): boolean => at >= (rises[0]?.from ?? now) && at <= window.readAt + READING_LAG;
    const watched = rises.filter(({ at }) => at > learnedFrom);
    const corrections = learnCorrections(watched, logged.filter(isMetered));
    const own = logged.map((call) => ({ ...call, weight: call.weight * (corrections.get(call.model) ?? 1) }));
    const metered = own.filter(isMetered);
    const rate = learnRate(watched, metered);
    const { since, before } = period ?? { since: (window.resetsAt ?? now + length) - length, before: Infinity };
    const isInside = ({ at }: { at: number }): boolean => at >= since && at < before;
    const inside = rises.filter(isInside);
    const { points, elsewhere } = splitRises(inside, metered.filter(isInside), rate);
    const sharesBy = (nameOf: (total: Total) => string, parts: Iterable<[Call, number]> = points): Shares => {
      const shares: Shares = new Map();
      for (const [{ total }, part] of parts)
        if (part > 0 && scope.covers(total)) shares.set(nameOf(total), (shares.get(nameOf(total)) ?? 0) + part);
      return new Map([...shares].sort(([, one], [, other]) => other - one));
    };
    const sessionOf = ({ session }: Total): string => session || "unknown";
    const recent = own
      .filter(({ at }) => at > now - HOUR)
      .map((call): [Call, number] => [call, points.get(call) ?? call.weight * (rate ?? 0)]);
    return {
      account: name,
      limit: windowLabel(window),
      since,
      resetsAt: period ? undefined : window.resetsAt,
      percent: sumBy(inside, "points"),
      elsewhere,
      isCalibrated: rate !== undefined && rises.length >= ENOUGH_RISES,
      shares: {
        project: sharesBy(({ project }) => scope.projectOf(project)),
        session: sharesBy(sessionOf),
        model: sharesBy(({ model }) => model),
      },
      lastHour: sharesBy(sessionOf, recent),
    };
  };
  // A sum of many 5-hour windows would say nothing.
  const windowsOf = ({ usage }: Subscription): Window[] =>
    currentWindows(usage, now).filter(({ kind }) => !period || kind !== "five_hour");
  const uses = accounts.flatMap((one) => windowsOf(one).map((window) => useOf(one, window)));
  return uses.filter(({ percent }) => percent > 0);
}
