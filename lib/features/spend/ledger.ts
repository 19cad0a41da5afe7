// The spend database. It holds tokens and never prices, and outlives the logs that it was read from.

import type { Database } from "bun:sqlite";
import type { Client } from "../../accounts/logins/account.ts";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, openDatabase, withDatabase } from "../../core/database.ts";
import { compileLightly } from "../../core/jit.ts";
import { allTokens, callKey, isSameLabel, type MeteredCall, promptTokens, type Tokens } from "../../core/metered.ts";
import { DAY, MINUTE } from "../../core/time.ts";

/** Every time zone's days start on a quarter hour, so totals this fine serve wherever the user goes. */
export const SLOT = 15 * MINUTE;

/** The prompt sizes above which a model's price may rise. */
export const PROMPT_STEPS = [100_000, 200_000, 272_000];

/** What the calls of one total have in common: all that a report groups by or a price depends on. */
export type TotalKey = {
  client: Client;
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

export type Total = TotalKey & Counts;

const TOTAL_KEY = "session, model, payer, promptOver, project, client, fast, usOnly";
const COUNTS = "input INT, output INT, cacheWrite5m INT, cacheWrite1h INT, cacheRead INT, searches INT";

// The `calls` table serves to recognise a call that was seen before, and gives its exact time. Sums come from `totals`.
export const LEDGER: DatabaseSpec = {
  name: "spend",
  migrations: [
    `CREATE TABLE logs (path TEXT PRIMARY KEY, size INT, inode REAL, changedAt REAL, bookmark TEXT) WITHOUT ROWID;
     CREATE TABLE calls (key INTEGER PRIMARY KEY, total INT, at INT, ${COUNTS});
     CREATE TABLE totals (id INTEGER PRIMARY KEY, slot INT, client TEXT, session TEXT, project TEXT, model TEXT,
       payer TEXT, fast INT, usOnly INT, promptOver INT, ${COUNTS}, responses INT);
     CREATE INDEX totals_by_time ON totals (slot, session);`,
    // Forgetting the bookmarks has the logs that still exist read again, for what 0.1.0 passed over in them.
    `CREATE TABLE titles (session TEXT PRIMARY KEY, title TEXT NOT NULL) WITHOUT ROWID;
     DELETE FROM logs;`,
  ],
  // Logs are read again for what was lost. Without the list of calls, the totals would then count some twice.
  afterLoss(database, tables) {
    if (!tables.includes("totals") && !tables.includes("logs")) return;
    if (tables.includes("calls")) database.run("DELETE FROM totals");
    database.run("DELETE FROM logs; DELETE FROM calls WHERE total NOT IN (SELECT id FROM totals)");
  },
};

export function ledgerDatabase(ctx: Context): Database {
  return openDatabase(ctx, LEDGER);
}

function selectRows<Row>(ctx: Context, sql: string, ...values: number[]): Row[] {
  return withDatabase(ctx, LEDGER, (database) => database.query<Row, number[]>(sql).all(...values));
}

/** The start of the first slot with usage from `since` on. */
export function nextUsage(ctx: Context, since: number): number | undefined {
  const sql = `SELECT slot * ${SLOT} AS at FROM totals WHERE slot >= ? AND responses > 0 ORDER BY slot LIMIT 1`;
  return selectRows<{ at: number }>(ctx, sql, Math.ceil(since / SLOT))[0]?.at;
}

/** The totals of a stretch of time, with its slots added up. */
export function readTotals(ctx: Context, since: number, before: number): Total[] {
  const sums = Object.keys(noCounts()).map((name) => `sum(${name}) AS ${name}`);
  const sql = `SELECT ${TOTAL_KEY}, ${sums} FROM totals WHERE slot >= ? AND slot < ? AND responses > 0 GROUP BY ${TOTAL_KEY}`;
  return selectRows(ctx, sql, since / SLOT, before / SLOT);
}

/** The same, with each slot apart and in order. `at` is the slot's start. */
export function readSlots(ctx: Context, since: number, before: number): (Total & { id: number; at: number })[] {
  const sql = `SELECT *, slot * ${SLOT} AS at FROM totals WHERE slot >= ? AND slot < ? AND responses > 0 ORDER BY slot`;
  return selectRows(ctx, sql, since / SLOT, before / SLOT);
}

/** A call at its exact time, with the total that it is part of. */
export type TimedCall = Tokens & { at: number; total: Total };

/** Oldest first. Calls have no index by time, which would slow every scan, so this reads through all of them. */
export function readCalls(ctx: Context, since: number, before: number): TimedCall[] {
  const byId = new Map(readSlots(ctx, since - SLOT, before).map((total) => [total.id, total]));
  const sql = `SELECT total AS id, at, input, output, cacheWrite5m, cacheWrite1h, cacheRead FROM calls
    WHERE at >= ? AND at < ? ORDER BY at`;
  return selectRows<Tokens & { at: number; id: number }>(ctx, sql, since, before).flatMap((row) => {
    const total = byId.get(row.id);
    return total ? Object.assign(row, { total }) : [];
  });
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

/** Who paid for a call, and for the later ones with its label that are made before `until`. */
export type PaidBy = { payer: string; until: number };

/** Neighbouring calls that belong to one total, which is looked up for the first alone. */
type Run = { first: MeteredCall; total: number; until: number; promptOver: number; promptUpTo: number };

type RecordedCall = Omit<Counts, "responses"> & { total: number; at: number };

const SQL = {
  insertCall: "INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
  findCall: `SELECT total, at, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches FROM calls WHERE key = ?`,
  replaceCall: "REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
  findTotal: `SELECT id FROM totals WHERE (slot, client, session, project, model, payer, fast, usOnly, promptOver)
    = (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
  insertTotal: "INSERT INTO totals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0, 0, 0)",
  addToTotal: `UPDATE totals SET responses = responses + ?, input = input + ?, output = output + ?,
    cacheWrite5m = cacheWrite5m + ?, cacheWrite1h = cacheWrite1h + ?, cacheRead = cacheRead + ?, searches = searches + ?
    WHERE id = ?`,
  lastPayer: "SELECT payer FROM totals WHERE slot BETWEEN ? AND ? AND session = ? ORDER BY slot DESC, id DESC LIMIT 1",
};

compileLightly(recordCalls, continues, count, isSameLabel);

/** Records each call once, at its final usage, however often it is logged. The caller holds a transaction. */
export function recordCalls(
  database: Database,
  client: Client,
  calls: MeteredCall[],
  payerOf: (call: MeteredCall) => PaidBy,
): void {
  const insertCall = database.query(SQL.insertCall);
  const findCall = database.query<RecordedCall, [number]>(SQL.findCall);
  const changes = new Map<number, Counts>();
  const changeTo = (total: number): Counts => changes.getOrInsertComputed(total, noCounts);
  let run: Run | undefined;
  for (const logged of calls) {
    const isReplay = logged.original && (findCall.get(logged.original.key)?.at ?? Infinity) <= logged.original.before;
    // A replayed call is recorded with no tokens, so that a fork of this fork can recognise it too.
    const call = isReplay ? { ...logged, ...noCounts() } : logged;
    if (!run || !continues(run, call)) run = startRun(database, client, call, payerOf(call));
    const key = call.startedAt ? ownKey(client, call, findCall.get(call.key)) : call.key;
    const { at, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches } = call;
    const row = [key, run.total, at, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches];
    if (insertCall.run(...row).changes === 0) {
      const earlier = findCall.get(key) as RecordedCall;
      // 0.1.0 recorded Codex's priority tier as standard.
      const isRepriced = client === "codex" && call.fast && at === earlier.at && allTokens(call) === allTokens(earlier);
      if (!supersedes(call, earlier) && !isRepriced) continue;
      count(changeTo(earlier.total), earlier, -1);
      database.query(SQL.replaceCall).run(...row);
    }
    count(changeTo(run.total), call, 1);
  }
  for (const [total, change] of changes) database.query(SQL.addToTotal).run(...Object.values(change), total);
}

const LONGEST_REPLY = 30 * MINUTE;

/** The call's key, unless another reply holds it. A copy of a reply keeps the size of its prompt and about its time. */
function ownKey(client: Client, call: MeteredCall, holder: RecordedCall | null): number {
  if (!holder) return call.key;
  // Codex logs a call once, whole, and its forks copy it under a new time.
  if (client === "codex")
    return allTokens(holder) === allTokens(call)
      ? call.key
      : callKey(`${call.key}:${promptTokens(call)}:${call.output}`);
  if (holder.at >= call.startedAt && holder.at < call.at) return call.key;
  const isCopy = promptTokens(holder) === promptTokens(call) && Math.abs(holder.at - call.at) < LONGEST_REPLY;
  return isCopy ? call.key : callKey(`${call.key}:${call.startedAt}:${call.model}`);
}

/** Who paid for the session's last call of the day before this one. */
export function lastPayer(database: Database, { at, session }: MeteredCall): string {
  const query = database.query<{ payer: string }, [number, number, string]>(SQL.lastPayer);
  return query.get(Math.floor((at - DAY) / SLOT), Math.floor(at / SLOT), session)?.payer ?? "";
}

function startRun(database: Database, client: Client, first: MeteredCall, { payer, until }: PaidBy): Run {
  const { at, session, project, model, fast, usOnly } = first;
  const [slot, prompt] = [Math.floor(at / SLOT), promptTokens(first)];
  const promptOver = PROMPT_STEPS.findLast((step) => prompt > step) ?? 0;
  const promptUpTo = PROMPT_STEPS.find((step) => prompt <= step) ?? Infinity;
  const totalKey = [slot, client, session, project, model, payer, +fast, +usOnly, promptOver];
  const found = database.query<{ id: number }, typeof totalKey>(SQL.findTotal).get(...totalKey);
  const total = found?.id ?? Number(database.query(SQL.insertTotal).run(...totalKey).lastInsertRowid);
  return { first, total, until: Math.min(until, (slot + 1) * SLOT), promptOver, promptUpTo };
}

function continues({ first, until, promptOver, promptUpTo }: Run, call: MeteredCall): boolean {
  const prompt = promptTokens(call);
  const isSameStep = (prompt > promptOver || promptOver === 0) && prompt <= promptUpTo;
  return isSameStep && call.at >= first.at && call.at < until && isSameLabel(first, call);
}

function count(change: Counts, tokens: Omit<Counts, "responses">, sign: number): void {
  addTokens(change, tokens, sign);
  if (allTokens(tokens) > 0) change.responses += sign;
}

/** Whether a call that is logged again has more tokens now. A reply's usage grows while it streams. */
function supersedes(later: Tokens, earlier: Tokens): boolean {
  return (later.output - earlier.output || promptTokens(later) - promptTokens(earlier)) > 0;
}
