// The report for other programs.
import { type JsonObject, versionedJson } from "../../core/json.ts";
import { oneLine } from "../../core/text.ts";
import { isoSeconds } from "../../core/time.ts";
import type { LimitUse, Shares } from "./limits.ts";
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
      costUsd: rounded(report.planCostUsd, 8),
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
  const keyed = (shares: Shares): JsonObject =>
    Object.fromEntries(shares.entries().map(([name, percent]) => [name, rounded(percent)]));
  const limits = uses.map((use) => ({
    account: use.account,
    limit: use.limit,
    since: isoSeconds(use.since),
    resetsAt: use.resetsAt === undefined ? null : isoSeconds(use.resetsAt),
    percent: rounded(use.percent),
    elsewhere: rounded(use.elsewhere),
    calibrated: use.isCalibrated,
    byProject: keyed(use.shares.project),
    bySession: keyed(use.shares.session),
    byModel: keyed(use.shares.model),
    lastHour: keyed(use.lastHour),
  }));
  const titles = uses.flatMap(({ shares }) => [...shares.session.keys()].map((id) => [id, scope.titleOf(id) ?? null]));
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

function rounded(figure: number, decimals = 2): number {
  return Math.round(figure * 10 ** decimals) / 10 ** decimals;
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
  const cost = { costUsd: isPartial && costUsd === 0 ? null : rounded(costUsd, 8), partial: isPartial };
  return { responses, input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches, ...cost };
}

// A spreadsheet runs a cell that starts like a formula, quoted or not. Some split at semicolons.
function csvText(name: string): string {
  const text = oneLine(name).replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
