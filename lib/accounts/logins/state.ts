// The database of accounts, switches and usage. It holds no secret, and its accounts can be rebuilt from their labels.
import type { Database } from "bun:sqlite";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, openDatabase } from "../../core/database.ts";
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
  ],
  rebuild(ctx, database) {
    for (const label of readLabels(ctx)) restoreAccount(database, label);
  },
};

export function restoreAccount(database: Database, { account, identity }: Label): void {
  const row = [account.id, JSON.stringify(account), JSON.stringify(identity ?? null)];
  database.run("INSERT OR IGNORE INTO accounts VALUES (?, ?, ?)", row);
}

export function stateDatabase(ctx: Context): Database {
  return openDatabase(ctx, STATE);
}

/** Runs `work` with other writers shut out, and commits all of it or none. */
export function inTransaction<T>(ctx: Context, work: () => T): T {
  return stateDatabase(ctx).transaction(work).immediate();
}

/** A small named value that only the kit writes. */
export function readFact<T>(ctx: Context, name: string): T | undefined {
  const row = stateDatabase(ctx).query<{ value: string }, [string]>("SELECT value FROM facts WHERE name = ?").get(name);
  return row ? JSON.parse(row.value) : undefined;
}

export function writeFact(ctx: Context, name: string, value: unknown): void {
  if (value === undefined) stateDatabase(ctx).run("DELETE FROM facts WHERE name = ?", [name]);
  else stateDatabase(ctx).run("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, JSON.stringify(value)]);
}
