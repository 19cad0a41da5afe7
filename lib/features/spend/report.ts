// Prices the ledger's totals and sums them, by the user's local days.
import { readRoster } from "../../accounts/logins/roster.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { abbreviatePath } from "../../core/paths.ts";
import { readSetting } from "../../core/settings.ts";
import { dayOf, localTime } from "../../core/time.ts";
import { addTokens, type Counts, nextUsage, noCounts, readTotals, type TotalKey } from "./ledger.ts";
import { isOnPricedPlan, listPlans, type PlanPrice, payerName, unknownPlanKeys } from "./plans.ts";
import { costOf, priceOf } from "./prices.ts";
import { type Progress, scanLogs } from "./scan.ts";
import { OWN_PLANS, OWN_PRICES } from "./settings.ts";
import type { Unreadable } from "./sources.ts";
import { writeWeek } from "./summary.ts";

export const GROUPINGS = ["model", "account", "day", "session", "project"] as const;

export type Grouping = (typeof GROUPINGS)[number];

export type Sum = Counts & { costUsd: number; isPartial: boolean };

/** One client's usage under one name. `project` is that of its first call. */
export type Row = Sum & { name: string; client: TotalKey["client"]; project: string };

export type SpendReport = {
  /** Every local day of the period, oldest first. */
  days: string[];
  total: Sum;
  /** Days in order, and the others most expensive first. */
  rows(grouping: Grouping): Row[];
  /** One day's usage by model. */
  modelsOn(day: string): Row[];
  plans: PlanPrice[];
  unknownPlanKeys: string[];
  /** The plans' price for the period, and how many times that their usage would have cost. */
  planCostUsd: number;
  multiple?: number;
  unreadable: Unreadable[];
};

type Rows = Record<TotalKey["client"], Map<string, Row>>;

const DAYS_IN_MONTH = 30;

/** Scans, then reports on the time from `since`, or on all of it. */
export async function buildReport(ctx: Context, since: number | undefined, progress?: Progress): Promise<SpendReport> {
  const roster = readRoster(ctx);
  const unreadable = await scanLogs(ctx, roster, progress);
  // After the scan, so that a bad setting never keeps usage out of the ledger.
  const [ownPrices, ownPlans] = [readSetting(ctx, OWN_PRICES), readSetting(ctx, OWN_PLANS)];
  const prices = new Map<string, ReturnType<typeof priceOf>>();
  const groups = { model: noRows(), account: noRows(), day: noRows(), session: noRows(), project: noRows() };
  const modelsByDay = new Map<string, Rows>();
  let first = since;
  for (let at = nextUsage(ctx, since ?? 0); at !== undefined; ) {
    const [day, endsAt, models] = [at > 0 ? dayOf(at) : "undated", localTime(at, 1), noRows()];
    if (at > 0) first ??= at;
    for (const total of readTotals(ctx, at, endsAt)) {
      const price = prices.getOrInsertComputed(total.model, (model) => priceOf(model, ownPrices));
      const sum = Object.assign(total, costOf(total, price));
      addTo(models, total.model, sum);
      addTo(groups.account, total.payer, sum);
      addTo(groups.session, total.session || "unknown", sum);
      addTo(groups.project, total.project, sum);
    }
    for (const row of listRows(models)) {
      addTo(groups.model, row.name, row);
      addTo(groups.day, day, row);
    }
    modelsByDay.set(day, models);
    at = nextUsage(ctx, endsAt);
  }
  const shortPath = (path: string): string => abbreviatePath(path, ctx.paths.home) || "unknown";
  groups.account = renamed(groups.account, ({ client, name }) => payerName({ client, payer: name }, roster.accounts));
  groups.project = renamed(groups.project, ({ name }) => shortPath(name));
  const rows: SpendReport["rows"] = (grouping) =>
    listRows(groups[grouping])
      .map((row) => ({ ...row, project: shortPath(row.project) }))
      .sort((one, other) => (grouping !== "day" && other.costUsd - one.costUsd) || (one.name < other.name ? -1 : 1));

  const days = daysBetween(Math.min(first ?? Infinity, ctx.now()), ctx.now());
  const plans = listPlans(roster.accounts, ownPlans);
  const planCostUsd = (plans.reduce((sum, plan) => sum + (plan.monthlyUsd ?? 0), 0) * days.length) / DAYS_IN_MONTH;
  const onPlans = sumOf(listRows(groups.account).filter((row) => isOnPricedPlan(row.name, plans)));
  return {
    days,
    total: sumOf(listRows(groups.model)),
    rows,
    modelsOn: (name) => listRows(modelsByDay.get(name) ?? noRows()),
    plans,
    unknownPlanKeys: unknownPlanKeys(roster.accounts, ownPlans),
    planCostUsd,
    multiple: planCostUsd > 0 ? onPlans.costUsd / planCostUsd : undefined,
    unreadable,
  };
}

export function sumOf(parts: Sum[]): Sum {
  const sum = { ...noCounts(), costUsd: 0, isPartial: false };
  for (const part of parts) add(sum, part);
  return sum;
}

function add(sum: Sum, part: Sum): void {
  addTokens(sum, part);
  sum.responses += part.responses;
  sum.costUsd += part.costUsd;
  sum.isPartial ||= part.isPartial;
}

function addTo(rows: Rows, name: string, part: Omit<Row, "name">): void {
  const { client, project } = part;
  const row = rows[client].get(name);
  if (row) add(row, part);
  else rows[client].set(name, { name, client, project, ...sumOf([part]) });
}

function renamed(rows: Rows, nameOf: (row: Row) => string): Rows {
  const merged = noRows();
  for (const row of listRows(rows)) addTo(merged, nameOf(row), row);
  return merged;
}

function noRows(): Rows {
  return { claude: new Map(), codex: new Map() };
}

function listRows(rows: Rows): Row[] {
  return [...rows.claude.values(), ...rows.codex.values()];
}

/** The midnight that starts the last `days` days, of which today is one. */
export function startOfLastDays(days: number, now: number): number {
  return localTime(now, 1 - days);
}

export function parseSince(text: string, now: number): number {
  const typed = text.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  const at = new Date(`${typed}T00:00`).getTime();
  if (dayOf(at) === typed && at >= 0 && at <= now) return at;
  throw new KitError("UsageError", `--since takes a date up to today, such as ${dayOf(now)}, not "${text}".`);
}

function daysBetween(first: number, last: number): string[] {
  const days: string[] = [];
  for (let at = localTime(first, 0); at <= last; at = localTime(at, 1)) days.push(dayOf(at));
  return days;
}

/** Brings the ledger and the statusline's figure up to date. A first scan is slow, so this runs as a worker. */
export async function refreshSpend(ctx: Context): Promise<void> {
  using turn = await acquireMutex(ctx, "spend-refresh");
  if (!turn) return;
  const { total, multiple, unreadable } = await buildReport(ctx, startOfLastDays(7, ctx.now()));
  writeWeek(ctx, { costUsd: total.costUsd, isPartial: total.isPartial || unreadable.length > 0, multiple });
}
