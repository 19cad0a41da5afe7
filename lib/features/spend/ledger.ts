// The spend database. It holds tokens and never prices, and outlives the logs that it was read from.
import type { Database } from "bun:sqlite";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, openDatabase } from "../../core/database.ts";
import type { Tokens } from "../../core/metered.ts";
import { MINUTE } from "../../core/time.ts";

/** Every time zone's days start on a quarter hour, so totals this fine serve wherever the user goes. */
export const SLOT = 15 * MINUTE;

/** The prompt sizes above which a model's price may rise. */
export const PROMPT_STEPS = [100_000, 200_000, 272_000];

/** What the calls of one total have in common: all that a report groups by or a price depends on. */
export type Heading = {
  client: "claude" | "codex";
  session: string;
  project: string;
  model: string;
  payer: string;
  fast: number;
  usOnly: number;
  /** The highest of `PROMPT_STEPS` that the prompts exceeded, or 0. */
  promptOver: number;
};

export type Counts = Tokens & { searches: number; responses: number };

export type Total = Heading & Counts;

const HEADING = "session, model, payer, promptOver, project, client, fast, usOnly";
const COUNTS = "input INT, output INT, cacheWrite5m INT, cacheWrite1h INT, cacheRead INT, searches INT";

// `calls` is what tells a copy from a new call, and reports read only `totals`.
export const LEDGER: DatabaseSpec = {
  name: "spend",
  migrations: [
    `CREATE TABLE logs (path TEXT PRIMARY KEY, size INT, inode REAL, changedAt REAL, bookmark TEXT) WITHOUT ROWID;
     CREATE TABLE calls (key INTEGER PRIMARY KEY, total INT, at INT, ${COUNTS});
     CREATE TABLE totals (id INTEGER PRIMARY KEY, slot INT, client TEXT, session TEXT, project TEXT, model TEXT,
       payer TEXT, fast INT, usOnly INT, promptOver INT, ${COUNTS}, responses INT);
     CREATE INDEX totals_by_time ON totals (slot, session);`,
  ],
};

export function ledgerDatabase(ctx: Context): Database {
  return openDatabase(ctx, LEDGER);
}

/** The start of the first slot with usage from `since` on. */
export function nextUsage(ctx: Context, since: number): number | undefined {
  const sql = "SELECT slot FROM totals WHERE slot >= ? AND responses > 0 ORDER BY slot LIMIT 1";
  const row = ledgerDatabase(ctx)
    .query<{ slot: number }, [number]>(sql)
    .get(Math.ceil(since / SLOT));
  return row ? row.slot * SLOT : undefined;
}

/** The totals of a stretch of time, with its slots added up. */
export function readTotals(ctx: Context, since: number, before: number): Total[] {
  const sums = Object.keys(noCounts()).map((name) => `sum(${name}) AS ${name}`);
  const sql = `SELECT ${HEADING}, ${sums} FROM totals WHERE slot >= ? AND slot < ? AND responses > 0 GROUP BY ${HEADING}`;
  return ledgerDatabase(ctx)
    .query<Total, [number, number]>(sql)
    .all(since / SLOT, before / SLOT);
}

export function noCounts(): Counts {
  return { responses: 0, input: 0, output: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, searches: 0 };
}

export function addTokens(sum: Counts, part: Omit<Counts, "responses">, sign = 1): void {
  sum.input += sign * part.input;
  sum.output += sign * part.output;
  sum.cacheWrite5m += sign * part.cacheWrite5m;
  sum.cacheWrite1h += sign * part.cacheWrite1h;
  sum.cacheRead += sign * part.cacheRead;
  sum.searches += sign * part.searches;
}
