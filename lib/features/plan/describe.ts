// The week's plan in a few sentences and one timeline of resets, and as JSON.

import type { Allowance, Outlook } from "../../accounts/forecast/forecast.ts";
import { runAccountName } from "../../accounts/logins/account.ts";
import { windowLabel } from "../../accounts/usage/usage.ts";
import { joined } from "../../core/layout.ts";
import { plural, table } from "../../core/text.ts";
import { formatAge, formatTime, formatWeekday, isoSeconds, WEEK } from "../../core/time.ts";
import type { SupplyPlan, WeekPlan } from "./week.ts";

const TIMELINE_CELLS = 14;
const WORTH_MENTION = 0.1;
const FITS_TIMELINE = 76;

export function describePlan(plan: WeekPlan, columns: number): string {
  const { supplies, leftOut, staleMs, now } = plan;
  if (supplies.length === 0) return "There are no weekly figures to plan with yet. To read them, run: cswap list";
  const wrapped = (text: string): string => Bun.wrapAnsi(text, columns);
  const resets = supplies.flatMap(({ week }) => week.allowances).sort((one, other) => one.resetsAt - other.resetsAt);
  const hasLine = columns >= FITS_TIMELINE;
  const headings = ["Resets", "", ...(hasLine ? ["now → 7 days"] : []), "Used", "Reserve", "Spare", "Expires"];
  const rows = resets.map((one) => [
    runAccountName(one.account),
    moment(one.resetsAt),
    ...(hasLine ? [timeline(one, now)] : []),
    ...[one.used, one.reserve, one.spare, one.expiring].map(percent),
  ]);
  const notes = joined("\n", [
    describeConfidence(Math.min(...supplies.map(({ week }) => week.days))),
    staleMs !== undefined && `Some figures are ${formatAge(staleMs)} old. To renew them, run: cswap list`,
    leftOut[0] && `Left out, as disabled, signed out or without figures: ${leftOut.map(runAccountName).join(", ")}.`,
  ]);
  const answers = supplies.map((supply) => wrapped(describeSupply(supply, supplies.length > 1)));
  return [...answers, table([headings, ...rows], columns), wrapped(notes)].join("\n\n");
}

export function verdictOf(chanceOfStop: number): string {
  if (chanceOfStop < WORTH_MENTION) return "should last the week";
  return chanceOfStop < 0.5 ? "will probably last the week" : "will probably run out this week";
}

export function planJson({ supplies, leftOut, staleMs }: WeekPlan): object {
  const outlookJson = ({ stop, allowances }: Outlook): object => ({
    chanceOfStop: Number((stop?.chance ?? 0).toFixed(2)),
    likeliestStop:
      stop && stop.chance >= WORTH_MENTION ? { at: isoSeconds(stop.at), until: isoSeconds(stop.until) } : null,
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
  { week, models, chanceOfStop, best, expiring, tonight }: SupplyPlan,
  isNamed: boolean,
): string {
  const names = week.allowances.map(({ account }) => runAccountName(account));
  const subject = isNamed ? `The quota of ${names.join(", ")}` : "Your quota";
  const shares = tonight.map((one) => `${percent(one.percent)} of ${runAccountName(one.account)}`);
  return joined("\n", [
    `${subject} ${verdictOf(chanceOfStop)}.`,
    ...[week, ...models].map(describeStop),
    best && names.length > 1 && `Use ${runAccountName(best)} now: it has most room.`,
    expiring >= 1
      ? `At your usual pace, about ${percent(expiring)} of it expires unused.`
      : "None is likely to expire.",
    shares[0] ? `Tonight's jobs may use up to ${shares.join(", ")}.` : "Nothing is spare for tonight's jobs.",
  ]);
}

function describeStop({ meter, stop }: Outlook): string | undefined {
  if (!stop || stop.chance < WORTH_MENTION) return undefined;
  const what = meter.model ? `The likeliest stop for ${windowLabel(meter)}` : "The likeliest stop";
  const chance = Math.min(9, Math.round(stop.chance * 10));
  return `${what} is around ${moment(stop.at)}, until ${moment(stop.until)} (about ${chance} in 10).`;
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

function moment(at: number): string {
  return `${formatWeekday(at)} ${formatTime(at)}`;
}

function percent(value: number): string {
  return `${Math.round(value)}%`;
}
