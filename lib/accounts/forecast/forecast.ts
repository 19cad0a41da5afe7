// The forecast: how much of each account's week daytime work will need, and how much is spare.

import { isSameLimit } from "../../clients/claude/limits.ts";
import { sum } from "../../core/sum.ts";
import { HOUR, WEEK } from "../../core/time.ts";
import { type Account, loginState } from "../logins/account.ts";
import { MODEL_SHARE, planOf } from "../logins/plans.ts";
import { hasFiveHourLimit } from "../usage/quota.ts";
import type { Meter, Reading } from "../usage/readings.ts";
import type { Metered } from "../usage/record.ts";
import { appliesTo, currentWindows, isWeekLong, type Window } from "../usage/usage.ts";
import { playWeek, reservesOf, type Stock, type Stop, stopWithin } from "./demand.ts";
import { type Habits, type History, learnHabits } from "./habits.ts";

/** What the ledger adds to the meters. Sizes are in Pro weeks, by account id, and `hours` is as `Habits.shares`. */
export type Calibration = { sizes: Record<string, { week?: number; fiveHourShare?: number }>; hours?: number[] };

export type ForecastInput = {
  now: number;
  /** Each is a set of accounts that work can move between: a pool of Claude accounts, or one Codex account. */
  supplies: Metered[][];
  readingsOf(account: Account, meter: Meter): Reading[];
  calibration?: Calibration;
  /** Lets the caller keep habits between forecasts, under a key for the accounts and the limit. */
  remember?(key: string, learn: () => Habits): Habits;
};

/** One week-long limit of one account. Shares are in percent of that limit. */
export type Allowance = {
  account: Account;
  meter: Meter;
  /** In Pro weeks. */
  size: number;
  /** What one 5-hour window holds. Infinity for an account without that limit. */
  fiveHour: number;
  resetsAt: number;
  used: number;
  /** What daytime work will probably need before the reset, or what the user has reserved if that is more. */
  reserve: number;
  /** What unattended work may use: all that is left beyond the reserve. */
  spare: number;
  /** What a usual week with no unattended work leaves unused at the reset. */
  expiring: number;
};

/** One week-long limit over all the accounts of a supply, in order of reset. `days` is the history behind it. */
export type Outlook = { meter: Meter; allowances: Allowance[]; stop?: Stop; fiveHourStop?: Stop; days: number };

/** An outlook for each supply's week and for each model's limit. An account with no weekly figure is in none. */
export function forecast(input: ForecastInput): Outlook[] {
  return input.supplies.flatMap((supply) => {
    const usable = supply.filter(({ account }) => !account.disabled && loginState(account, input.now) === "ok");
    const windows = usable.flatMap(({ usage }) => currentWindows(usage, input.now)).filter(isWeekLong);
    return windows
      .filter((window, index) => windows.findIndex((other) => isSameLimit(window, other)) === index)
      .map(({ kind, model }) => outlookFor({ kind, model }, usable, input));
  });
}

/** The account's limits that work on `model` would use. */
export function allowancesFor(outlooks: Outlook[], account: Account, model: string | undefined): Allowance[] {
  return outlooks
    .filter(({ meter }) => appliesTo(meter, model))
    .flatMap(({ allowances }) => allowances.filter((allowance) => allowance.account.id === account.id));
}

/** Meters show whole percentages, so less than one point cannot be spent without passing the reserve. */
export function hasSpare({ spare }: Pick<Allowance, "spare">): boolean {
  return spare >= 1;
}

/** In Pro weeks, as measured if they have been. `fiveHour` is Infinity for an account without that limit. */
export function sizesOf(metered: Metered, calibration: Calibration | undefined): { week: number; fiveHour: number } {
  const { account, usage } = metered;
  // A Codex account is a supply by itself, so only the proportion of its two limits matters.
  if (account.client === "codex")
    return { week: 1, fiveHour: usage.windows.some(({ kind }) => kind === "five_hour") ? 1 / 7 : Infinity };
  const plan = planOf(account);
  const { week = plan.week, fiveHourShare = plan.fiveHour / plan.week } = calibration?.sizes[account.id] ?? {};
  return { week, fiveHour: hasFiveHourLimit(metered) ? week * fiveHourShare : Infinity };
}

function outlookFor(meter: Meter, supply: Metered[], input: ForecastInput): Outlook {
  const { now, readingsOf, calibration } = input;
  const members = supply.flatMap((one) => memberOf(one, meter, input) ?? []).sort((a, b) => a.resetsAt - b.resetsAt);
  const historyOf = ({ account, size, window }: Member): History => {
    const readings = readingsOf(account, meter);
    return { size, readings: readings[0] ? readings : [{ ...window, at: window.readAt }] };
  };
  const learn = (): Habits => learnHabits(members.map(historyOf), now, calibration?.hours);
  const key = [meter.model, ...members.map(({ account }) => account.id).sort()].join();
  const habits = input.remember?.(key, learn) ?? learn();
  const reserves = reservesOf(members, habits, now);
  const { unused, stop } = playWeek(members, habits, now);
  const allowances = members.map(({ account, size, left, fiveHour, resetsAt, window }, index): Allowance => {
    const percentOf = (amount = 0): number => (100 * amount) / size;
    const reserve = Math.min(percentOf(left), Math.max(percentOf(reserves[index]), account.reservedPercent ?? 0));
    const shares = { reserve, spare: percentOf(left) - reserve, expiring: percentOf(unused[index]) };
    return { account, meter, size, fiveHour: percentOf(fiveHour), resetsAt, used: window.percent, ...shares };
  });
  const fiveHourStop = meter.kind === "weekly" ? fiveHourStopOf(members, habits, now) : undefined;
  return { meter, allowances, stop, fiveHourStop, days: habits.days };
}

/** Whether the 5-hour windows that are open now will all fill before the first of them ends. */
function fiveHourStopOf(members: Member[], habits: Habits, now: number): Stop | undefined {
  const open = members.filter(({ left }) => left > 0);
  const roomOf = ({ left, fiveHour, shortWindow }: Member): number =>
    Math.min(left, (fiveHour * Math.max(0, 100 - (shortWindow?.percent ?? 0))) / 100);
  const bound = open.filter((member) => roomOf(member) < member.left);
  if (bound.length === 0) return undefined;
  const until = Math.min(...bound.map(({ shortWindow }) => shortWindow?.resetsAt ?? now + 5 * HOUR));
  return stopWithin({ from: now, until }, sum(open.map(roomOf)), habits, now);
}

type Member = Stock & { account: Account; window: Window; shortWindow?: Window };

function memberOf(metered: Metered, meter: Meter, { now, calibration }: ForecastInput): Member | undefined {
  const { account, usage } = metered;
  const find = (windows: Window[]): Window | undefined =>
    windows.find((one) => isSameLimit(one, meter) && isWeekLong(one));
  const current = currentWindows(usage, now);
  const window = find(current);
  if (!window) return undefined;
  const isCodex = account.client === "codex";
  const { week, fiveHour } = sizesOf(metered, calibration);
  const size = meter.kind === "model" ? week * MODEL_SHARE : week;
  // A Claude week resets at a fixed time, and a Codex week starts with its first use.
  const lastReset = isCodex ? now : (find(usage.windows)?.resetsAt ?? now);
  const resetsAt = window.resetsAt ?? lastReset + WEEK * (Math.floor((now - lastReset) / WEEK) + 1);
  return {
    account,
    window,
    shortWindow: current.find(({ kind }) => kind === "five_hour"),
    size,
    left: (size * Math.max(0, 100 - window.percent)) / 100,
    fiveHour,
    resetsAt: Math.min(resetsAt, now + 2 * WEEK),
  };
}
