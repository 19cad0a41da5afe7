// Prices the ledger's totals and sums them, by the user's local days.

import { readRoster } from "../../accounts/logins/roster.ts";
import type { Context } from "../../core/context.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readSetting } from "../../core/settings.ts";
import { sumBy } from "../../core/sum.ts";
import { DAY, dayOf, formatTime, HOUR, localTime } from "../../core/time.ts";
import { calibrateForecast } from "./calibrate.ts";
import { addTokens, type Counts, nextUsage, noCounts, readSlots, readTotals, type Total } from "./ledger.ts";
import { OWN_KEY } from "./payer.ts";
import { isOnPricedPlan, listPlans, type PlanPrice, unknownPlanKeys } from "./plans.ts";
import { costOf, type Price, priceOf } from "./prices.ts";
import { type Progress, scanLogs } from "./scan.ts";
import { type Scope, type Selection, scopeOf } from "./selection.ts";
import { OWN_PLANS, OWN_PRICES } from "./settings.ts";
import type { Unreadable } from "./sources.ts";
import { writeWeek } from "./summary.ts";

export const GROUPINGS = ["model", "account", "day", "week", "month", "block", "session", "project"] as const;

export type Grouping = (typeof GROUPINGS)[number];

/** The groupings whose rows are in order of time. */
export const PERIODS: Grouping[] = ["day", "week", "month", "block"];

export const SHARE_GROUPINGS = ["project", "session", "model"] as const;

export type ShareGrouping = (typeof SHARE_GROUPINGS)[number];

export type Sum = Counts & { costUsd: number; isPartial: boolean };

/** One client's usage under one name. `project` is that of its first call. */
export type Row = Sum & { name: string; client: Total["client"]; project: string };

export type SpendReport = {
  /** Every local day of the period, oldest first. */
  days: string[];
  span: [since: number, before: number];
  total: Sum;
  /** Periods in order, and the others most expensive first. */
  rows(grouping: Grouping): Row[];
  /** One day's usage by model. */
  modelsOn(day: string): Row[];
  scope: Scope;
  /** The filters in words, or empty. */
  filters: string;
  priceOf(model: string): Price;
  plans: PlanPrice[];
  unknownPlanKeys: string[];
  /** The plans' price for the period, and how many times that their usage would have cost. */
  planCostUsd: number;
  multiple?: number;
  unreadable: Unreadable[];
};

type Rows = Record<Total["client"], Map<string, Row>>;

export const DAYS_IN_MONTH = 30;
const BLOCK = 5 * HOUR;

/** Scans, then reports on the selected usage. */
export async function buildReport(ctx: Context, selection: Selection, progress?: Progress): Promise<SpendReport> {
  const { since, before = Infinity } = selection;
  const roster = readRoster(ctx);
  const unreadable = await scanLogs(ctx, roster, progress);
  // After the scan, so that a bad setting never keeps usage out of the ledger.
  const [ownPrices, ownPlans] = [readSetting(ctx, OWN_PRICES), readSetting(ctx, OWN_PLANS)];
  const scope = scopeOf(ctx, selection, roster.accounts);
  const prices = new Map<string, Price>();
  const price = (model: string): Price => prices.getOrInsertComputed(model, (id) => priceOf(id, ownPrices));
  const priced = (total: Total): Total & Sum => Object.assign(total, costOf(total, price(total.model)));
  const groups = Object.fromEntries(GROUPINGS.map((grouping) => [grouping, noRows()])) as Record<Grouping, Rows>;
  const modelsByDay = new Map<string, Rows>();
  let first = since;
  for (let at = nextUsage(ctx, since ?? 0); at !== undefined && at < before; ) {
    const [periods, endsAt, models] = [periodsOf(at), localTime(at, 1), noRows()];
    for (const total of readTotals(ctx, at, endsAt).filter(scope.covers).map(priced)) {
      if (at > 0) first ??= at;
      addTo(models, total.model, total);
      addTo(groups.account, total.payer, total);
      addTo(groups.session, total.session || "unknown", total);
      addTo(groups.project, total.project, total);
    }
    for (const row of listRows(models)) {
      addTo(groups.model, row.name, row);
      for (const period of ["day", "week", "month"] as const) addTo(groups[period], periods[period], row);
    }
    modelsByDay.set(periods.day, models);
    at = nextUsage(ctx, endsAt);
  }
  const accountOf = ({ client, name }: Row): string => scope.accountOf({ client, payer: name });
  const subscribed = listRows(groups.account).filter(({ name }) => name !== OWN_KEY);
  groups.account = renamed(groups.account, accountOf);
  groups.project = renamed(groups.project, ({ name }) => scope.projectOf(name));
  const rows: SpendReport["rows"] = (grouping) => {
    const byCost = (one: Row, other: Row): number => (PERIODS.includes(grouping) ? 0 : other.costUsd - one.costUsd);
    return listRows(grouping === "block" ? blockRows(ctx, selection, scope, priced) : groups[grouping])
      .map((row) => ({ ...row, project: scope.projectOf(row.project) }))
      .sort((one, other) => byCost(one, other) || (one.name < other.name ? -1 : 1));
  };

  const last = Math.min(before - 1, ctx.now());
  const start = localTime(Math.min(first ?? Infinity, last), 0);
  const days: string[] = [];
  for (let at = start; at <= last; at = localTime(at, 1)) days.push(dayOf(at));
  // A part of an account's usage cannot be set against the whole of its price.
  const allPlans = selection.project || selection.session ? [] : listPlans(roster.accounts, ownPlans);
  const plans = allPlans.filter((plan) => plan.account === (scope.account ?? plan.account));
  const filters = (["project", "account", "session"] as const).filter((name) => selection[name]);
  const planCostUsd = (sumBy(plans, "monthlyUsd") * days.length) / DAYS_IN_MONTH;
  const onPlans = sumOf(subscribed.filter((row) => isOnPricedPlan(accountOf(row), plans)));
  return {
    days,
    span: [start, last + 1],
    total: sumOf(listRows(groups.model)),
    rows,
    modelsOn: (name) => listRows(modelsByDay.get(name) ?? noRows()),
    scope,
    filters: filters.map((name) => `${name} ${selection[name]}`).join(", "),
    priceOf: price,
    plans,
    unknownPlanKeys: unknownPlanKeys(roster.accounts, ownPlans),
    planCostUsd,
    multiple: planCostUsd > 0 ? onPlans.costUsd / planCostUsd : undefined,
    unreadable,
  };
}

/** A week is named by its Monday. */
function periodsOf(at: number): Record<"day" | "week" | "month", string> {
  if (at <= 0) return { day: "undated", week: "undated", month: "undated" };
  const monday = localTime(at, -((new Date(at).getDay() + 6) % 7));
  return { day: dayOf(at), week: dayOf(monday), month: dayOf(at).slice(0, 7) };
}

/** Each account's 5-hour windows, which open with its first call after the last one has ended. */
function blockRows(ctx: Context, selection: Selection, scope: Scope, priced: (total: Total) => Total & Sum): Rows {
  const { since = 0, before = Infinity } = selection;
  const [rows, starts] = [noRows(), new Map<string, number>()];
  // Earlier calls, and those that a filter leaves out, open windows too.
  for (const total of readSlots(ctx, since - DAY, before)) {
    const account = scope.accountOf(total);
    if (total.at >= (starts.get(account) ?? -Infinity) + BLOCK) starts.set(account, total.at);
    const start = starts.get(account) as number;
    const name = `${start > 0 ? `${dayOf(start)} ${formatTime(start)}` : "undated"} ${account}`;
    if (total.at >= since && scope.covers(total)) addTo(rows, name, priced(total));
  }
  return rows;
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

/** Brings the ledger and the statusline's 7-day figure up to date. A first scan is slow, so this runs as a worker. */
export async function refreshSpend(ctx: Context): Promise<void> {
  using turn = await acquireMutex(ctx, "spend-refresh");
  if (!turn) return;
  const { total, multiple, unreadable } = await buildReport(ctx, { since: localTime(ctx.now(), -6) });
  writeWeek(ctx, { costUsd: total.costUsd, isPartial: total.isPartial || unreadable.length > 0, multiple });
  calibrateForecast(ctx);
}
