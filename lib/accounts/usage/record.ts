// The one stored record of every account's usage.

import type { Context } from "../../core/context.ts";
import { withDatabase } from "../../core/database.ts";
import { isPossiblePercent } from "../../core/percent.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { RecordTable } from "../../core/records.ts";
import { HOUR, WEEK } from "../../core/time.ts";
import type { Account } from "../logins/account.ts";
import { inTransaction, STATE } from "../logins/state.ts";
import { isWeekLong, NO_USAGE, type Usage, UsageSchema } from "./usage.ts";

export type Metered = { account: Account; usage: Usage };
export type WeeklySample = { at: number; percent: number };

const USAGE = new RecordTable(STATE, "usage", UsageSchema);
const SAMPLES_KEPT = (2 * WEEK) / HOUR;

export function withUsage<T extends Account>(ctx: Context, accounts: T[]): { account: T; usage: Usage }[] {
  const records = readRecords(ctx);
  return accounts.map((account) => ({ account, usage: possibleUsage(records[account.id]) }));
}

export function readMetered(ctx: Context, account: Account): Metered {
  return { account, usage: readUsage(ctx, account.id) };
}

export function readUsage(ctx: Context, id: string): Usage {
  return possibleUsage(readRecords(ctx)[id]);
}

/** Applies a pure change to an account's usage. One that returns its argument costs no write. */
export function updateUsage(ctx: Context, id: string, change: (usage: Usage) => Usage): Usage {
  const seen = readUsage(ctx, id);
  if (change(seen) === seen) return seen;
  return inTransaction(ctx, () => {
    const usage = USAGE.put(ctx, { account: id }, change(readUsage(ctx, id)));
    const week = usage.windows.find((window) => window.kind === "weekly" && isWeekLong(window));
    if (week) addWeeklySample(ctx, id, { at: week.readAt, percent: week.percent });
    return usage;
  });
}

export function deleteUsage(ctx: Context, id: string): void {
  inTransaction(ctx, (database) => {
    for (const table of ["usage", "weekly_samples"]) database.run(`DELETE FROM ${table} WHERE account = ?`, [id]);
  });
}

/** The weekly window's last reading in each hour that had one, oldest first, for at least two weeks back. */
export function weeklySamples(ctx: Context, id: string, since = 0): WeeklySample[] {
  const sql = `SELECT hour * ${HOUR} AS at, percent FROM weekly_samples WHERE account = ? AND hour >= ? ORDER BY hour`;
  return withDatabase(ctx, STATE, (database) =>
    database.query<WeeklySample, [string, number]>(sql).all(id, Math.floor(since / HOUR)),
  );
}

export function addWeeklySample(ctx: Context, id: string, { at, percent }: WeeklySample): void {
  // Old samples are dropped by count and not by age, so that a clock that jumps ahead deletes nothing.
  const surplus = `SELECT hour FROM weekly_samples WHERE account = ?1 ORDER BY hour DESC LIMIT 1 OFFSET ${SAMPLES_KEPT}`;
  inTransaction(ctx, (database) => {
    database.run("INSERT OR REPLACE INTO weekly_samples VALUES (?, ?, ?)", [id, Math.floor(at / HOUR), percent]);
    database.run(`DELETE FROM weekly_samples WHERE account = ?1 AND hour <= (${surplus})`, [id]);
  });
}

function readRecords(ctx: Context): Record<string, Usage> {
  return cachedRead(ctx, STATE.name, "usage", () => Object.fromEntries(USAGE.entries(ctx, "account")));
}

// Version 0.1.0 stored any percentage that it was given.
function possibleUsage(usage = NO_USAGE): Usage {
  return { ...usage, windows: usage.windows.filter(({ percent }) => isPossiblePercent(percent)) };
}
