// The one stored record of every account's usage.

import type { Context } from "../../core/context.ts";
import { isPossiblePercent } from "../../core/percent.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { HOUR, WEEK } from "../../core/time.ts";
import type { Account } from "../logins/account.ts";
import { readRoster } from "../logins/roster.ts";
import { inTransaction, STATE, stateDatabase } from "../logins/state.ts";
import { NO_USAGE, type Usage } from "./usage.ts";

export type Metered = { account: Account; usage: Usage };

const SAMPLES_KEPT = (2 * WEEK) / HOUR;

export function withUsage(ctx: Context, accounts: Account[]): Metered[] {
  const rows = stateDatabase(ctx).query<{ account: string; record: string }, []>("SELECT * FROM usage").all();
  const records = new Map(rows.map((row) => [row.account, row.record]));
  return accounts.map((account) => ({ account, usage: parseRecord(records.get(account.id)) }));
}

export function readMetered(ctx: Context, account: Account): Metered {
  return { account, usage: readUsage(ctx, account.id) };
}

export function readUsage(ctx: Context, id: string): Usage {
  const query = stateDatabase(ctx).query<{ record: string }, [string]>("SELECT record FROM usage WHERE account = ?");
  return parseRecord(query.get(id)?.record);
}

/** Applies a pure change to an account's usage. One that returns its argument costs no write. */
export function updateUsage(ctx: Context, id: string, change: (usage: Usage) => Usage): Usage {
  const seen = readUsage(ctx, id);
  if (change(seen) === seen) return seen;
  return inTransaction(ctx, () => {
    const usage = change(readUsage(ctx, id));
    stateDatabase(ctx).run("INSERT OR REPLACE INTO usage VALUES (?, ?)", [id, JSON.stringify(usage)]);
    sampleWeek(ctx, id, usage);
    return usage;
  });
}

/** The weekly window's last reading in each hour that had one, oldest first, for at least two weeks back. */
export function weeklySamples(ctx: Context, id: string, since = 0): { at: number; percent: number }[] {
  const sql = `SELECT hour * ${HOUR} AS at, percent FROM weekly_samples WHERE account = ? AND hour >= ? ORDER BY hour`;
  return stateDatabase(ctx)
    .query<{ at: number; percent: number }, [string, number]>(sql)
    .all(id, Math.floor(since / HOUR));
}

function sampleWeek(ctx: Context, id: string, usage: Usage): void {
  const week = usage.windows.find((window) => window.kind === "weekly");
  if (!week) return;
  const hour = Math.floor(week.readAt / HOUR);
  const database = stateDatabase(ctx);
  database.run("INSERT OR REPLACE INTO weekly_samples VALUES (?, ?, ?)", [id, hour, week.percent]);
  // By count, so that a clock that jumps ahead wipes nothing.
  const surplus = `SELECT hour FROM weekly_samples WHERE account = ?1 ORDER BY hour DESC LIMIT 1 OFFSET ${SAMPLES_KEPT}`;
  database.run(`DELETE FROM weekly_samples WHERE account = ?1 AND hour <= (${surplus})`, [id]);
}

function parseRecord(text: string | undefined): Usage {
  if (text === undefined) return NO_USAGE;
  const usage: Usage = JSON.parse(text);
  // 0.1.0 stored any figure that it was given.
  return { ...usage, windows: usage.windows.filter(({ percent }) => isPossiblePercent(percent)) };
}

/** Each account's usage by its id, for a hook or a render: the database is not opened while it is unchanged. */
export function glanceAtUsage(ctx: Context): Record<string, Usage> {
  return cachedRead(ctx, STATE.name, "usage", () =>
    Object.fromEntries(withUsage(ctx, readRoster(ctx).accounts).map(({ account, usage }) => [account.id, usage])),
  );
}
