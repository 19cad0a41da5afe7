// The database of accounts, switches and usage. It holds no secret, and its accounts can be rebuilt from their labels.

import type { Database } from "bun:sqlite";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, transaction } from "../../core/database.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { RecordTable } from "../../core/records.ts";
import { type Label, readLabels } from "./labels.ts";

export const STATE: DatabaseSpec = {
  name: "state",
  migrations: [
    `CREATE TABLE accounts (id TEXT PRIMARY KEY, record TEXT NOT NULL, identity TEXT);
     CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
     CREATE TABLE moves (at INTEGER NOT NULL, record TEXT NOT NULL);
     CREATE INDEX moves_by_time ON moves (at);
     CREATE TABLE usage (account TEXT PRIMARY KEY, record TEXT NOT NULL);
     CREATE TABLE weekly_samples (account TEXT, hour INTEGER, percent REAL NOT NULL, PRIMARY KEY (account, hour))
       WITHOUT ROWID;`,
    "CREATE TABLE codex_accounts (id TEXT PRIMARY KEY, record TEXT NOT NULL);",
    // The old table stays, because a subagent or a night batch that is running during an update still writes to it.
    `CREATE TABLE readings (account TEXT, meter TEXT, at INTEGER, percent REAL NOT NULL, resets_at INTEGER,
       is_unattended INTEGER NOT NULL, PRIMARY KEY (account, meter, at)) WITHOUT ROWID;
     INSERT INTO readings SELECT account, 'weekly', hour * 3600000, percent, NULL, 0 FROM weekly_samples;
     DELETE FROM weekly_samples;`,
  ],
  rebuild(ctx, database) {
    for (const label of readLabels(ctx)) saveAccountRow(database, label);
  },
};

const FACTS = new RecordTable(STATE, "facts", v.unknown(), "value");

export function saveAccountRow(database: Database, { account, identity }: Label): void {
  const row = [account.id, JSON.stringify(account), JSON.stringify(identity ?? null)];
  database.run("INSERT OR REPLACE INTO accounts VALUES (?, ?, ?)", row);
}

/** Runs `work` with other writers shut out, and commits all of it or none. */
export function inTransaction<T>(ctx: Context, work: (database: Database) => T): T {
  return transaction(ctx, STATE, work);
}

/** A small named value, such as which account is live. */
export function readFact<T>(ctx: Context, name: string): T | undefined {
  const facts = cachedRead(ctx, STATE.name, "facts", () => Object.fromEntries(FACTS.entries(ctx, "name")));
  return facts[name] as T | undefined;
}

export function writeFact(ctx: Context, name: string, value: unknown): void {
  if (value === undefined) FACTS.delete(ctx, "name = ?", name);
  else FACTS.put(ctx, { name }, value);
}
