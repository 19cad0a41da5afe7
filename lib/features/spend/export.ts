// The report for other programs.
import { type JsonObject, versionedJson } from "../../core/json.ts";
import { oneLine } from "../../core/text.ts";
import { isoSeconds } from "../../core/time.ts";
import type { LimitUse, Share } from "./limits.ts";
import type { PlanValue } from "./plan-value.ts";
import { PRICES_DATED } from "./prices.ts";
import { type Grouping, type Row, type SpendReport, type Sum, sumOf } from "./report.ts";

/** Blocks take longer to work out, so they are included only when `by` asks for them. */
export function renderJson(report: SpendReport, by?: Grouping): string {
  const keyed = (grouping: Grouping, key = (row: Row): string => row.name): JsonObject => {
    const groups = Map.groupBy(report.rows(grouping), key);
    const title = (name: string): JsonObject =>
      grouping === "session" ? { title: report.scope.titleOf(name) ?? null } : {};
    return Object.fromEntries(
      groups.entries().map(([name, rows]) => [name, Object.assign(figures(sumOf(rows)), title(name))]),
    );
  };
  return versionedJson({
    since: report.days[0],
    until: report.days.at(-1),
    pricesDated: PRICES_DATED,
    total: figures({ ...report.total, isPartial: report.total.isPartial || report.unreadable.length > 0 }),
    plans: {
      costUsd: roundUsd(report.planCostUsd),
      multiple: report.multiple ?? null,
      accounts: report.plans.map((plan) => ({ ...plan, monthlyUsd: plan.monthlyUsd ?? null })),
    },
    unpriced: report.rows("model").flatMap((row) => (row.isPartial ? row.name : [])),
    unreadable: report.unreadable,
    byClient: keyed("model", (row) => row.client),
    byModel: keyed("model"),
    byAccount: keyed("account"),
    byDay: keyed("day"),
    byWeek: keyed("week"),
    byMonth: keyed("month"),
    ...(by === "block" && { byBlock: keyed("block") }),
    byProject: keyed("project"),
    bySession: keyed("session"),
  });
}

export function renderLimitsJson({ scope }: SpendReport, uses: LimitUse[]): string {
  const keyed = (shares: Share[]): JsonObject =>
    Object.fromEntries(shares.map(({ name, percent }) => [name, rounded(percent)]));
  const limits = uses.map(
    ({ account, limit, since, resetsAt, percent, elsewhere, isCalibrated, shares, lastHour }) => ({
      account,
      limit,
      since: isoSeconds(since),
      resetsAt: resetsAt === undefined ? null : isoSeconds(resetsAt),
      percent: rounded(percent),
      elsewhere: rounded(elsewhere),
      calibrated: isCalibrated,
      byProject: keyed(shares.project),
      bySession: keyed(shares.session),
      byModel: keyed(shares.model),
      lastHour: keyed(lastHour),
    }),
  );
  const titles = uses.flatMap(({ shares }) => shares.session.map(({ name }) => [name, scope.titleOf(name) ?? null]));
  return versionedJson({ estimate: true, limits, titles: Object.fromEntries(titles) });
}

export function renderPlansJson({ days }: SpendReport, values: PlanValue[]): string {
  const plans = values.map(({ account, plan, value, priceUsd, expired, blockedHours, replays }) => ({
    account,
    plan,
    value: figures(value),
    priceUsd: priceUsd === undefined ? null : rounded(priceUsd),
    expiredPercents: expired,
    blockedHours: blockedHours === undefined ? null : rounded(blockedHours),
    replays: replays ?? null,
  }));
  return versionedJson({ since: days[0], until: days.at(-1), estimate: true, plans });
}

function rounded(figure: number): number {
  return Math.round(figure * 100) / 100;
}

export function renderCsv(report: SpendReport, grouping: Grouping): string {
  const isSession = grouping === "session";
  const heading = [grouping, "client", ...Object.keys(figures(report.total)), ...(isSession ? ["title"] : [])];
  const rows = report.rows(grouping).map((row) => {
    const title = isSession ? [csvText(report.scope.titleOf(row.name) ?? "")] : [];
    return [csvText(row.name), row.client, ...Object.values(figures(row)), ...title];
  });
  return [heading, ...rows].map((cells) => cells.join(",")).join("\n");
}

function figures({ costUsd, isPartial, ...counts }: Sum): JsonObject {
  const { responses, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches: webSearches } = counts;
  const cost = { costUsd: isPartial && costUsd === 0 ? null : roundUsd(costUsd), partial: isPartial };
  return { responses, input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches, ...cost };
}

function roundUsd(usd: number): number {
  return Math.round(usd * 1e8) / 1e8;
}

// A spreadsheet runs a cell that starts like a formula, quoted or not. Some split at semicolons.
function csvText(name: string): string {
  const text = oneLine(name).replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
