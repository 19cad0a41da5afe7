// The reports on limits and plans as headings, sentences and tables, which the terminal and the page both show.
import { formatPercent } from "../../core/percent.ts";
import { capitalised, plural } from "../../core/text.ts";
import { formatClock } from "../../core/time.ts";
import type { LimitUse } from "./limits.ts";
import type { PlanValue } from "./plan-value.ts";
import type { Outcome } from "./replay.ts";
import { SHARE_GROUPINGS, type ShareGrouping, type SpendReport } from "./report.ts";
import { formatMultiple, formatUsd } from "./summary.ts";
import { describeCost, describePeriod, sessionLabel } from "./wording.ts";

/** A table's first row is its headings, and its first column its labels. */
export type Sheet = { heading: string; tables: string[][][]; notes: string[] };

const [MOST_SHARES, MOST_SHARES_ALONE] = [5, 25];
const ELSEWHERE = "elsewhere";

/** One sheet for each account, with a column for each of its limits, and then what is burning fastest. */
export function limitSheets(report: SpendReport, uses: LimitUse[], now: number, by?: ShareGrouping): Sheet[] {
  if (uses.length === 0) {
    return [{ heading: "Limits", tables: [], notes: ["No limit shows any use. To read the meters, run: cswap list"] }];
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
  const columns = limits.map(({ shares }) => new Map(shares[grouping].map(({ name, percent }) => [name, percent])));
  const total = (names: string[]): number[] =>
    columns.map((column) => names.reduce((sum, name) => sum + (column.get(name) ?? 0), 0));
  // The longest window has every name that the others have, and gives their order.
  const longestFirst = limits.toSorted((one, other) => one.since - other.since);
  const names = [...new Set(longestFirst.flatMap(({ shares }) => shares[grouping].map(({ name }) => name)))];
  const rest = names.length > most + 1 ? names.splice(most) : [];
  const rows = names.map((name): [string, number[]] => [
    grouping === "session" ? sessionLabel(report, name) : name,
    total([name]),
  ]);
  if (rest.length > 0) rows.push([`${rest.length} more`, total(rest)]);
  if (limits.some(({ elsewhere }) => elsewhere > 0)) rows.push([ELSEWHERE, limits.map(({ elsewhere }) => elsewhere)]);
  const headings = [capitalised(grouping), ...limits.map(({ limit }) => limit)];
  return [headings, ...rows.map(([label, shares]) => [label, ...shares.map(describeShare)])];
}

function burningSheet(report: SpendReport, uses: LimitUse[]): Sheet {
  const burns = uses
    .flatMap(({ account, limit, lastHour }) => lastHour.map((share) => ({ ...share, limit: `${account} ${limit}` })))
    .sort((one, other) => other.percent - one.percent);
  // Each session is shown once, against the limit that it fills fastest.
  const rows = [...Map.groupBy(burns, ({ name }) => name).values()]
    .flatMap((group) => group.slice(0, 1))
    .slice(0, MOST_SHARES)
    .map(({ name, limit, percent }) => [sessionLabel(report, name), limit, describeShare(percent)]);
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
  if (plans.length === 0) return [{ heading, tables: [], notes: ["No plan is registered. Run: cswap add"] }];
  const labelOf = ({ account, plan }: PlanValue): string => (plan ? `${account} (${plan})` : account);
  const values = plans.map((one) => {
    const { value, priceUsd, expired, blockedHours } = one;
    const unused = expired.reduce((sum, percent) => sum + percent, 0) / expired.length;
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
  const sheets: Sheet[] = [
    {
      heading,
      tables: [[["Plan", "Value", "Price", "Ratio", "Expired", "Blocked"], ...values]],
      notes: ["Value is logged usage at API prices. Blocked is time at a limit, whether or not you wanted to work."],
    },
  ];
  if (replays.length === 0) return sheets;
  const notes = [
    "An estimate of the working hours, and the share of work, that would have found no room in the plan's pool.",
  ];
  const tables = [[["Plan", "As it is", "Without it", "With one more"], ...replays]];
  return [...sheets, { heading: "Your history, replayed", tables, notes }];
}

function describeOutcome({ blockedHours, blockedPercent }: Outcome): string {
  return blockedHours === 0
    ? "no stops"
    : `${describeHours(blockedHours)}, ${Math.max(1, Math.round(blockedPercent))}%`;
}

function describeHours(hours: number): string {
  return `${hours.toFixed(hours > 0 && hours < 9.95 ? 1 : 0)} h`;
}
