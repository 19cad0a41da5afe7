// What `overkit plan` answers, from what is already on disk.

import { codexAccounts } from "../../accounts/codex/accounts.ts";
import { type Allowance, allowancesFor, hasSpare, type Outlook } from "../../accounts/forecast/forecast.ts";
import { readForecast } from "../../accounts/forecast/read.ts";
import type { Account } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { roomiestAccount } from "../../accounts/routing/best.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import { staleAge } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { sum, sumBy } from "../../core/sum.ts";
import { HOUR } from "../../core/time.ts";
import { latestOpening, nextOpening, type Opening, readyBy } from "../overnight/calendar.ts";
import { type NightConfig, readConfig, stopThreshold } from "../overnight/config.ts";
import { writeSegment } from "./segment.ts";

/** A pool of Claude accounts, or one Codex account. Shares are in percent of all its accounts' weeks together. */
export type SupplyPlan = {
  week: Outlook;
  models: Outlook[];
  /** The account with most room now. */
  best?: Account;
  expiring: number;
  /** What night jobs may use in the window that is open or opens next, in percent of each account's week. */
  tonight: { account: Account; percent: number }[];
};

export type WeekPlan = {
  now: number;
  /** The live account's supply comes first. */
  supplies: SupplyPlan[];
  /** The accounts that are left out, for lack of a weekly figure or of a working login. */
  leftOut: Account[];
  /** The age of the oldest figure, if that is too old to pass over. */
  staleMs?: number;
};

export function readWeekPlan(ctx: Context): WeekPlan {
  const now = ctx.now();
  const { accounts, live } = readRoster(ctx);
  const config = readConfig(ctx);
  const latest = latestOpening(config, now);
  const night = now < latest.closesAt ? latest : nextOpening(config, now);
  const outlooks = readForecast(ctx);
  const supplies = weeksOf(outlooks, live).map((week): SupplyPlan => {
    const members = week.allowances.map(({ account }) => account);
    const from = members.find(({ id }) => id === live?.id) ?? members[0];
    const tonight = week.allowances
      .filter(({ resetsAt }) => resetsAt > night.opensAt)
      .map((one) => ({ account: one.account, spare: usableIn(night, one, outlooks, config) }))
      .filter(hasSpare)
      .map(({ account, spare }) => ({ account, percent: Math.floor(spare) }));
    return {
      week,
      models: outlooks.filter((one) => one.meter.kind === "model" && members.some((member) => covers(one, member))),
      best: from?.client === "codex" ? undefined : roomiestAccount(ctx, from),
      expiring: shareOfAll(week, ({ expiring }) => expiring),
      tonight,
    };
  });
  const all = withUsage(ctx, [...accounts, ...codexAccounts(ctx)]).filter(({ account }) => account.kind !== "apiKey");
  const isCovered = (account: Account): boolean => supplies.some(({ week }) => covers(week, account));
  const windows = all.flatMap(({ account, usage }) => (isCovered(account) ? usage.windows : []));
  const leftOut = all.map(({ account }) => account).filter((account) => !isCovered(account));
  return { now, supplies, leftOut, staleMs: staleAge({ windows }, now) };
}

/** The part of an account's spare that jobs on the default model can reach in one night, in percent of its week. */
function usableIn(night: Opening, week: Allowance, outlooks: Outlook[], config: NightConfig): number {
  const spares = allowancesFor(outlooks, week.account, config.model).map(
    ({ spare, used, size }) => (Math.min(spare, config.weeklyMax - used) * size) / week.size,
  );
  if (!Number.isFinite(week.fiveHour)) return Math.min(...spares);
  const windowsUntil = (at = Infinity): number => (at - night.opensAt) / (5 * HOUR);
  const inTime = Math.floor(windowsUntil(readyBy(config, night.opensAt)));
  const windows = Math.min(Math.ceil(windowsUntil(night.closesAt)), inTime);
  return Math.min(...spares, (windows * week.fiveHour * stopThreshold(config)) / 100);
}

/** The statusline shows the live account's pool, once there is a day of history to judge by. */
export function refreshSegment(ctx: Context): void {
  const [week] = weeksOf(readForecast(ctx), readRoster(ctx).live);
  if (!week || week.days < 1) return;
  const stop = week.stop && week.stop.chance >= 0.5 ? week.stop : undefined;
  writeSegment(ctx, { stop, spare: Math.floor(shareOfAll(week, ({ spare }) => spare)) });
}

function weeksOf(outlooks: Outlook[], live: Account | undefined): Outlook[] {
  return outlooks
    .filter(({ meter }) => meter.kind === "weekly")
    .sort((one, other) => Number(covers(other, live)) - Number(covers(one, live)));
}

function covers({ allowances }: Outlook, account: Account | undefined): boolean {
  return allowances.some((allowance) => allowance.account.id === account?.id);
}

function shareOfAll({ allowances }: Outlook, percentOf: (allowance: Allowance) => number): number {
  return sum(allowances.map((one) => one.size * percentOf(one))) / sumBy(allowances, "size");
}
