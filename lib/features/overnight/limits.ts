// What keeps a night job off an account. The same rules start a job and, at every reading, let it go on.

import { type Allowance, allowancesFor, hasSpare, type Outlook } from "../../accounts/forecast/forecast.ts";
import { type Need, obstacleOf } from "../../accounts/routing/choose.ts";
import { hasFiveHourLimit } from "../../accounts/usage/quota.ts";
import type { Metered } from "../../accounts/usage/record.ts";
import { currentWindows, windowLabel } from "../../accounts/usage/usage.ts";
import { DAY, formatClock, HOUR } from "../../core/time.ts";
import { readyBy } from "./calendar.ts";
import { type NightConfig, stopThreshold } from "./config.ts";
import type { NightJob } from "./job.ts";

export type Limits = {
  now: number;
  config: NightConfig;
  outlooks: Outlook[];
  /** The pools that a job may run in. */
  poolsOf(job: NightJob): string[];
  /** Ignore the forecast, the thresholds and pauses. The server's limits and the user's reserves still count. */
  isForced?: boolean;
  /** The night was slept through, so the user is at work and it is too late to have every window end before that. */
  isCatchingUp?: boolean;
  /** This is a preview of a night that has yet to begin, so the last night's `ready_by` does not apply. */
  isPreview?: boolean;
  /** The ids of accounts that have passed the start threshold in this batch. */
  underWay?: string[];
};

// Routing skips an account that is exactly at a ceiling, but the start and weekly thresholds allow that value.
const JUST_ABOVE = 0.001;
// A job that runs by day leaves the user half of the 5-hour window.
const DAYTIME_SHARE = 50;
const FIVE_HOURS = 5 * HOUR;

/** Why the account cannot start the job or go on with it, if it cannot. */
export function limitReached(job: NightJob, candidate: Metered, limits: Limits): string | undefined {
  const need = needOf(job, limits);
  if (limits.isForced) return obstacleOf(candidate, need)?.reason;
  const { startMax, weeklyMax } = limits.config;
  const stopAt = Math.min(stopThreshold(limits.config), limits.isCatchingUp ? DAYTIME_SHARE : 100);
  const fiveHour = limits.underWay?.includes(candidate.account.id) ? stopAt : Math.min(stopAt, startMax + JUST_ABOVE);
  const weekly = Math.min(100, weeklyMax + JUST_ABOVE);
  return (
    obstacleOf(candidate, { ...need, ceilings: { five_hour: fiveHour, weekly, model: weekly } })?.reason ??
    lackOfSpare(job, allowancesFor(limits.outlooks, candidate.account, need.model), limits.now) ??
    (limits.isCatchingUp || limits.isPreview ? undefined : lateWindow(candidate, limits))
  );
}

export function needOf(job: NightJob, { now, config, poolsOf }: Limits): Need {
  return {
    now,
    model: job.model ?? config.model,
    clients: job.clients,
    pools: job.accountId ? undefined : poolsOf(job),
    isUnattended: true,
  };
}

function lackOfSpare(job: NightJob, allowances: Allowance[], now: number): string | undefined {
  const spent = allowances.find((allowance) => !hasSpare(allowance));
  if (spent) return `${windowLabel(spent.meter)} has no spare before ${formatClock(spent.resetsAt, now)}`;
  // Within a day of the reset there is no later night in which another job could use the quota.
  const isExpiring = allowances.length > 0 && allowances.every(({ resetsAt }) => resetsAt - now <= DAY);
  return job.isFiller && !isExpiring ? "no quota is about to expire" : undefined;
}

// A 5-hour window starts with the first request after the last one has ended.
function lateWindow(candidate: Metered, { config, now }: Limits): string | undefined {
  const deadline = readyBy(config, now);
  const open = currentWindows(candidate.usage, now).find(({ kind }) => kind === "five_hour");
  if (deadline === undefined || !hasFiveHourLimit(candidate)) return undefined;
  const endsAt = open?.resetsAt ?? now + FIVE_HOURS;
  return endsAt > deadline ? `its 5-hour window would still run at ${formatClock(deadline, now)}` : undefined;
}
