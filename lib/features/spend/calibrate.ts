// What the ledger teaches the forecast: how large each plan really is, and at which hours the user works.

import type { Calibration } from "../../accounts/forecast/forecast.ts";
import { EVERY_HOUR, HOURS_A_WEEK, hourOfWeek, normalised } from "../../accounts/forecast/habits.ts";
import { saveCalibration } from "../../accounts/forecast/read.ts";
import type { Account } from "../../accounts/logins/account.ts";
import { planOf } from "../../accounts/logins/plans.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { type Meter, type Rise, readReadings, risesOf, WEEKLY } from "../../accounts/usage/readings.ts";
import type { Context } from "../../core/context.ts";
import { sum, sumBy } from "../../core/sum.ts";
import { HOUR, WEEK } from "../../core/time.ts";
import { readSlots } from "./ledger.ts";
import { accountOfPayer } from "./payer.ts";
import { priceOf, quotaWeight } from "./prices.ts";

/** One account's recent past. `work` is what the ledger holds for it, in dollars as the meters weigh them. */
export type AccountHistory = { account: Account; weekly: Rise[]; fiveHour: Rise[]; work: WeighedWork[] };

type WeighedWork = { at: number; weight: number };

const SPAN = 4 * WEEK;
// Meters show whole percentages, so fewer points than this would measure mostly rounding.
const ENOUGH_POINTS = 20;

export function calibrateForecast(ctx: Context): void {
  const since = ctx.now() - SPAN;
  const { accounts } = readRoster(ctx);
  const work = readSlots(ctx, since, ctx.now())
    .filter(({ client }) => client === "claude")
    .map((slot) => ({ ...slot, weight: quotaWeight(slot, priceOf(slot.model, {})) }));
  const byAccount = Map.groupBy(work, ({ payer }) => accountOfPayer(payer, accounts));
  const histories = accounts.map((account): AccountHistory => {
    // The first reading's rise was made before anything was watched.
    const rises = (meter: Meter, length: number): Rise[] =>
      risesOf(readReadings(ctx, account.id, meter, since), length).slice(1);
    const [weekly, fiveHour] = [rises(WEEKLY, WEEK), rises({ kind: "five_hour" }, 5 * HOUR)];
    return { account, weekly, fiveHour, work: byAccount.get(account) ?? [] };
  });
  saveCalibration(ctx, { sizes: measureSizes(histories), hours: workingHours(work, histories) });
}

/** Only the proportions between plans can be measured, so the measured plans keep their listed size in all. */
export function measureSizes(histories: AccountHistory[]): Calibration["sizes"] {
  const dollars = histories.map(dollarsAWeek);
  const listed = sum(histories.map(({ account }, index) => (dollars[index] ? planOf(account).week : 0)));
  const scale = listed / sum(dollars);
  const sizeOf = (one: AccountHistory, index: number): Calibration["sizes"][string] => ({
    week: dollars[index] ? dollars[index] * scale : undefined,
    fiveHourShare: fiveHourShare(one),
  });
  return Object.fromEntries(histories.map((one, index) => [one.account.id, sizeOf(one, index)]));
}

// An hour in which the meter rose with nothing in the ledger was work elsewhere, and says nothing about the size.
function dollarsAWeek({ weekly, work }: AccountHistory): number {
  const since = weekly[0]?.from ?? Infinity;
  const watched = work.filter(({ at }) => at >= since);
  const hours = new Set(watched.map(({ at }) => hourOf(at)));
  const points = sum(weekly.map(({ at, points }) => (hours.has(hourOf(at)) ? points : 0)));
  return points < ENOUGH_POINTS ? 0 : (100 * sumBy(watched, "weight")) / points;
}

// A 5-hour window can come and go unseen, so only the hours in which that meter was seen to rise are compared.
function fiveHourShare({ weekly, fiveHour }: AccountHistory): number | undefined {
  const hours = new Set(fiveHour.map(({ at }) => hourOf(at)));
  const compared = weekly.filter(({ from, at }) => hours.has(hourOf(at)) && at - from < 5 * HOUR);
  const points = sumBy(compared, "points");
  return points < ENOUGH_POINTS ? undefined : Math.min(1, points / sumBy(fiveHour, "points"));
}

function workingHours(work: WeighedWork[], histories: AccountHistory[]): number[] | undefined {
  const jobs = histories
    .flatMap(({ weekly, fiveHour }) => [...weekly, ...fiveHour])
    .filter((rise) => rise.isUnattended);
  const jobHours = new Set(jobs.map(({ at }) => hourOf(at)));
  const own = work.filter(({ at, weight }) => weight > 0 && !jobHours.has(hourOf(at)));
  const hours = [...new Set(own.map(({ at }) => hourOf(at)))];
  if (Math.max(...hours) - Math.min(...hours) < 2 * HOURS_A_WEEK) return undefined;
  const byHour = Map.groupBy(own, ({ at }) => hourOfWeek(at));
  // A tenth is spread over the whole week, because work can come at an hour at which it never has.
  const floor = sumBy(own, "weight") / 10 / HOURS_A_WEEK;
  return normalised(EVERY_HOUR.map((hour) => sumBy(byHour.get(hour) ?? [], "weight") + floor));
}

function hourOf(at: number): number {
  return Math.floor(at / HOUR);
}
