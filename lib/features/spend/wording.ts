// What the terminal report and the page both say: labels, caveats, and the sheets on limits and plans.
import { allTokens } from "../../core/metered.ts";
import { sum } from "../../core/sum.ts";
import { capitalised, formatPercent, oneLine, plural } from "../../core/text.ts";
import { formatClock } from "../../core/time.ts";
import type { LimitUse } from "./limits.ts";
import type { Outcome, PlanValue } from "./plan-value.ts";
import { PRICES_DATED } from "./prices.ts";
import {
  type Grouping,
  PERIODS,
  type Row,
  SHARE_GROUPINGS,
  type ShareGrouping,
  type SpendReport,
  type Sum,
  sumOf,
} from "./report.ts";
import { formatCount, formatMultiple, formatUsd } from "./summary.ts";

const MOST_ROWS = 25;

export const TOKEN_HEADINGS = ["Input", "Output", "Cache write", "Cache read"];

export const ESTIMATE_NOTE = `An estimate at the API list prices of ${PRICES_DATED}. The clients do not log a few small calls, such as titles.`;

export function describePeriod({ days, filters }: SpendReport): string {
  const period = days.length === 1 ? `${days[0]}` : `${days[0]} to ${days.at(-1)} (${plural(days.length, "day")})`;
  return filters ? `${period}, ${oneLine(filters)}` : period;
}

/** Enough of the id to select it by and the title, or else the whole id. */
function sessionLabel({ scope }: SpendReport, session: string): string {
  const title = scope.titleOf(session);
  return title ? `${session.slice(0, 8)} ${title}` : session;
}

/** A "+" marks a cost with an unpriced part. */
export function describeCost({ costUsd, isPartial }: Sum): string {
  if (!isPartial) return formatUsd(costUsd);
  return costUsd > 0 ? `${formatUsd(costUsd)}+` : "unpriced";
}

/** Every period, or else the most expensive rows and one for the rest. `tokens` are in the order of their headings. */
export function shownRows(report: SpendReport, grouping: Grouping): (Sum & { label: string; tokens: string[] })[] {
  const rows = report.rows(grouping).map((row): [string, Sum] => [rowLabel(report, row, grouping), row]);
  const rest = !PERIODS.includes(grouping) && rows.length > MOST_ROWS + 1 ? rows.splice(MOST_ROWS) : [];
  if (rest.length > 0) rows.push([`${rest.length} more, listed by --csv`, sumOf(rest.map(([, row]) => row))]);
  return rows.map(([label, row]) => {
    const tokens = [row.input, row.output, row.cacheWrite5m + row.cacheWrite1h, row.cacheRead];
    return { ...row, label, tokens: tokens.map(formatCount) };
  });
}

function rowLabel(report: SpendReport, { name, client, project }: Row, grouping: Grouping): string {
  const label = grouping === "session" ? `${sessionLabel(report, name)} in ${project}` : name;
  return client === "codex" && grouping !== "account" && grouping !== "block" ? `${label} (Codex)` : label;
}

/** The reasons why the figures are incomplete, each with its fix. */
export function caveats(report: SpendReport): string[] {
  const unpriced = report.rows("model").filter((row) => row.isPartial);
  const models = unpriced.map((row) => `${row.name} (${formatCount(allTokens(row))} tokens)`).join(", ");
  const plans = report.plans.filter((plan) => plan.monthlyUsd === undefined).map((plan) => plan.account);
  return [
    models &&
      `The total is partial: a price, or that of fast mode, is missing for ${models}. Add it to the spend.prices setting.`,
    plans.length > 0 &&
      `The plan comparison leaves out ${plans.join(", ")}, with no known plan price. Add it to the spend.plans setting.`,
    report.unknownPlanKeys.length > 0 &&
      `The spend.plans setting has a price for ${report.unknownPlanKeys.join(", ")}, which is no account or plan. See: overkit list`,
    ...unreadableCaveat(report),
  ].filter((caveat): caveat is string => !!caveat);
}

export function unreadableCaveat({ unreadable: [first, ...others] }: SpendReport): string[] {
  if (!first) return [];
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  return [
    `The total is partial: could not read ${first.path} (${first.error})${more}. Check its owner and permissions.`,
  ];
}

/** A table's first row is its headings, and its first column its labels. */
export type Sheet = { heading: string; tables: string[][][]; notes: string[] };

const [MOST_SHARES, MOST_SHARES_ALONE] = [5, 25];
const ELSEWHERE = "elsewhere";

/** One sheet for each account, with a column for each of its limits, and then what is burning fastest. */
export function limitSheets(report: SpendReport, uses: LimitUse[], now: number, by?: ShareGrouping): Sheet[] {
  if (uses.length === 0) {
    return [
      { heading: "Limits", tables: [], notes: ["No limit shows any use. To read the meters, run: overkit list"] },
    ];
  }
  const sheets = [...Map.groupBy(uses, ({ account }) => account)].map(([account, limits]): Sheet => {
    const used = limits.map(({ limit, percent, since }) => {
      return `${limit} ${percent > 100 ? `${Math.floor(percent)}%` : formatPercent(percent)} since ${formatClock(since, now)}`;
    });
    const isRough = limits.some(({ isCalibrated, percent, elsewhere }) => !isCalibrated && elsewhere < percent);
    const most = by ? MOST_SHARES_ALONE : MOST_SHARES;
    return {
      heading: `${account}: ${used.join(", ")}`,
      tables: (by ? [by] : SHARE_GROUPINGS).map((grouping) => shareTable(report, limits, grouping, most)),
      notes: isRough ? ["There are few readings so far, so these shares may include use from elsewhere."] : [],
    };
  });
  return [...sheets, burningSheet(report, uses)];
}

function shareTable(report: SpendReport, limits: LimitUse[], grouping: ShareGrouping, most: number): string[][] {
  const total = (names: string[]): number[] =>
    limits.map(({ shares }) => sum(names.map((name) => shares[grouping].get(name) ?? 0)));
  // The longest window has every name that the others have, and gives their order.
  const longestFirst = limits.toSorted((one, other) => one.since - other.since);
  const names = [...new Set(longestFirst.flatMap(({ shares }) => [...shares[grouping].keys()]))];
  const rest = names.length > most + 1 ? names.splice(most) : [];
  const labelOf = (name: string): string => (grouping === "session" ? sessionLabel(report, name) : name);
  const rows = names.map((name): [string, number[]] => [labelOf(name), total([name])]);
  if (rest.length > 0) rows.push([`${rest.length} more`, total(rest)]);
  if (limits.some(({ elsewhere }) => elsewhere > 0)) rows.push([ELSEWHERE, limits.map(({ elsewhere }) => elsewhere)]);
  const headings = [capitalised(grouping), ...limits.map(({ limit }) => limit)];
  return [headings, ...rows.map(([label, shares]) => [label, ...shares.map(describeShare)])];
}

function burningSheet(report: SpendReport, uses: LimitUse[]): Sheet {
  const burns = uses
    .flatMap((use) => [...use.lastHour].map(([id, percent]) => ({ id, percent, limit: `${use.account} ${use.limit}` })))
    .sort((one, other) => other.percent - one.percent);
  // Each session is shown once, against the limit that it fills fastest.
  const rows = burns
    .filter((burn) => burn === burns.find(({ id }) => id === burn.id))
    .slice(0, MOST_SHARES)
    .map(({ id, limit, percent }) => [sessionLabel(report, id), limit, describeShare(percent)]);
  return {
    heading: "Burning fastest now",
    tables: rows.length > 0 ? [[["Session", "Limit", "Last hour"], ...rows]] : [],
    notes: [
      ...(rows.length > 0 ? [] : ["Nothing that is logged here used a limit in the last hour."]),
      `Shares are estimates. What no log here explains is "${ELSEWHERE}": the web and desktop apps, other machines, and calls that are unattributed.`,
    ],
  };
}

function describeShare(percent: number): string {
  if (percent === 0) return "-";
  return percent < 0.1 ? "<0.1%" : `~${percent.toFixed(percent < 9.95 ? 1 : 0)}%`;
}

export function planSheets(report: SpendReport, plans: PlanValue[]): Sheet[] {
  const heading = `Plans, ${describePeriod(report)}`;
  if (plans.length === 0) return [{ heading, tables: [], notes: ["No plan is registered. Run: overkit add"] }];
  const labelOf = ({ account, plan }: PlanValue): string => (plan ? `${account} (${plan})` : account);
  const values = plans.map((one) => {
    const { value, priceUsd, expired, blockedHours } = one;
    const unused = sum(expired) / expired.length;
    return [
      labelOf(one),
      describeCost(value),
      priceUsd === undefined ? "unknown" : formatUsd(priceUsd),
      priceUsd ? formatMultiple(value.costUsd / priceUsd) : "-",
      expired.length > 0 ? `${Math.round(unused)}% of ${plural(expired.length, "week")}` : "-",
      blockedHours === undefined ? "-" : describeHours(blockedHours),
    ];
  });
  const replays = plans.flatMap(({ replays: played, ...plan }) =>
    played ? [[labelOf(plan), ...[played.asItIs, played.without, played.withAnother].map(describeOutcome)]] : [],
  );
  const valueSheet: Sheet = {
    heading,
    tables: [[["Plan", "Value", "Price", "Ratio", "Expired", "Blocked"], ...values]],
    notes: ["Value is logged usage at API prices. Blocked is time at a limit, whether or not you wanted to work."],
  };
  const replaySheet: Sheet = {
    heading: "Your history, replayed",
    tables: [[["Plan", "As it is", "Without it", "With one more"], ...replays]],
    notes: [
      "An estimate of the working hours, and the share of work, that would have found no room in the plan's pool.",
    ],
  };
  return replays.length > 0 ? [valueSheet, replaySheet] : [valueSheet];
}

function describeOutcome({ blockedHours, blockedPercent }: Outcome): string {
  return blockedHours === 0
    ? "no stops"
    : `${describeHours(blockedHours)}, ${Math.max(1, Math.round(blockedPercent))}%`;
}

function describeHours(hours: number): string {
  return `${hours.toFixed(hours > 0 && hours < 9.95 ? 1 : 0)} h`;
}
