// The week's plan in a few sentences and one timeline of resets, and as JSON.

import type { Stop } from "../../accounts/forecast/demand.ts";
import type { Allowance, Outlook } from "../../accounts/forecast/forecast.ts";
import { runAccountName } from "../../accounts/logins/account.ts";
import { windowLabel } from "../../accounts/usage/usage.ts";
import { formatPercent, joined, plural, table } from "../../core/text.ts";
import { DAY, formatAge, formatClock, formatTime, formatWeekday, isoSeconds, WEEK } from "../../core/time.ts";
import type { SupplyPlan, WeekPlan } from "./week.ts";

const TIMELINE_CELLS = 14;
const WORTH_MENTION = 0.1;
const FITS_TIMELINE = 76;

export function describePlan(plan: WeekPlan, columns: number): string {
  const { supplies, leftOut, staleMs, now } = plan;
  if (supplies.length === 0) return "There are no weekly figures to plan with yet. To read them, run: overkit list";
  const wrapped = (text: string): string => Bun.wrapAnsi(text, columns);
  const resets = supplies.flatMap(({ week }) => week.allowances).sort((one, other) => one.resetsAt - other.resetsAt);
  const hasLine = columns >= FITS_TIMELINE;
  const headings = ["Resets", "", ...(hasLine ? ["now → 7 days"] : []), "Used", "Reserve", "Spare", "Expires"];
  const rows = resets.map((one) => [
    runAccountName(one.account),
    moment(one.resetsAt, now),
    ...(hasLine ? [timeline(one, now)] : []),
    formatPercent(one.used),
    ...[one.reserve, one.spare, one.expiring].map(percent),
  ]);
  const notes = joined("\n", [
    describeConfidence(Math.min(...supplies.map(({ week }) => week.days))),
    staleMs !== undefined && `Some figures are ${formatAge(staleMs)} old. To renew them, run: overkit list`,
    leftOut[0] && `Left out, as disabled, signed out or without figures: ${leftOut.map(runAccountName).join(", ")}.`,
  ]);
  const answers = supplies.map((supply) => wrapped(describeSupply(supply, supplies.length > 1, now)));
  return [...answers, table([headings, ...rows], columns), wrapped(notes)].join("\n\n");
}

export function verdictOf({ stop }: Outlook, now: number): string {
  if (!isWorthMention(stop)) return "should last the next 7 days";
  if (stop.isReached) return `is used up until ${moment(stop.until, now)}`;
  return isLikely(stop) ? "will probably run out within 7 days" : "will probably last the next 7 days";
}

export function planJson({ supplies, leftOut, staleMs }: WeekPlan): object {
  const stopJson = (stop?: Stop): object | null =>
    isWorthMention(stop) ? { at: isoSeconds(stop.at), until: isoSeconds(stop.until) } : null;
  const outlookJson = ({ stop, allowances }: Outlook): object => ({
    chanceOfStop: Number((stop?.chance ?? 0).toFixed(2)),
    likeliestStop: stopJson(stop),
    accounts: allowances.map(({ account, resetsAt, used, reserve, spare, expiring }) => ({
      name: runAccountName(account),
      resetsAt: isoSeconds(resetsAt),
      usedPercent: used,
      reservePercent: Math.round(reserve),
      sparePercent: Math.round(spare),
      expiringPercent: Math.round(expiring),
    })),
  });
  return {
    pools: supplies.map(({ week, models, best, expiring, tonight }) => ({
      ...outlookJson(week),
      fiveHourStop: stopJson(week.fiveHourStop),
      confidence: confidenceOf(week.days),
      historyDays: Math.floor(week.days),
      useNow: best ? runAccountName(best) : null,
      expiringPercent: Math.round(expiring),
      tonight: tonight.map(({ account, percent }) => ({ name: runAccountName(account), percent })),
      models: models.map((one) => ({ model: one.meter.model, ...outlookJson(one) })),
    })),
    leftOut: leftOut.map(runAccountName),
    staleMs: staleMs ?? null,
  };
}

export function describeSupply(
  { week, models, best, expiring, tonight }: SupplyPlan,
  isNamed: boolean,
  now: number,
): string {
  const names = week.allowances.map(({ account }) => runAccountName(account));
  const subject = isNamed ? `The quota of ${names.join(", ")}` : "Your quota";
  const shares = tonight.map((one) => `${percent(one.percent)} of ${runAccountName(one.account)}`);
  const short = models.filter(({ stop }) => isLikely(stop)).map(({ meter }) => windowLabel(meter));
  const exception = short[0] && !isLikely(week.stop) ? `, but not for ${short.join(" or ")}` : "";
  return joined("\n", [
    `${subject} ${verdictOf(week, now)}${exception}.`,
    !week.stop?.isReached && describeStop("the weekly limit", week.stop, now),
    describeStop("the 5-hour limit", week.fiveHourStop, now),
    ...models.map(({ meter, stop }) => describeStop(`the limit for ${windowLabel(meter)}`, stop, now)),
    best && names.length > 1 && `Use ${runAccountName(best)} now: it has most room.`,
    expiring >= 1
      ? `At your usual pace, about ${percent(expiring)} of the quota expires unused.`
      : "None is likely to expire.",
    shares[0] ? `Tonight's jobs may use up to ${shares.join(", ")}.` : "Nothing is spare for tonight's jobs.",
  ]);
}

function describeStop(limit: string, stop: Stop | undefined, now: number): string | undefined {
  if (!isWorthMention(stop)) return undefined;
  const until = moment(stop.until, now);
  if (stop.isReached) return `You are at ${limit} until ${until}.`;
  const chance = Math.min(9, Math.round(stop.chance * 10));
  return `A stop at ${limit} is likeliest around ${moment(stop.at, now)}, until ${until} (about ${chance} in 10).`;
}

function isWorthMention(stop: Stop | undefined): stop is Stop {
  return stop !== undefined && stop.chance >= WORTH_MENTION;
}

function isLikely(stop: Stop | undefined): boolean {
  return stop !== undefined && (stop.isReached || stop.chance >= 0.5);
}

function confidenceOf(days: number): "low" | "medium" | "high" {
  if (days < 7) return "low";
  return days < 21 ? "medium" : "high";
}

function describeConfidence(days: number): string {
  const history = days < 1 ? "this week's pace alone" : `${plural(Math.floor(days), "day")} of your meters`;
  return `Confidence: ${confidenceOf(days)}, from ${history}.${days < 7 ? " Reserves are cautious until it knows more." : ""}`;
}

function timeline({ resetsAt }: Allowance, now: number): string {
  const cell = Math.min(TIMELINE_CELLS - 1, Math.floor(((resetsAt - now) / WEEK) * TIMELINE_CELLS));
  return `${"─".repeat(cell)}●`.padEnd(TIMELINE_CELLS, "·");
}

// From six days on, the weekday alone could be taken for today or for a day of this week.
function moment(at: number, now: number): string {
  return `${formatWeekday(at)} ${at - now < 6 * DAY ? formatTime(at) : formatClock(at, now)}`;
}

function percent(value: number): string {
  return `${Math.round(value)}%`;
}
