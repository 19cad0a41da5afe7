// Enters calls into the ledger, each once and at its final usage, however often and wherever it is logged.
import type { Database } from "bun:sqlite";
import { compileLightly } from "../../core/jit.ts";
import { allTokens, isSameLabel, type MeteredCall, promptTokens, type Tokens } from "../../core/metered.ts";
import { DAY } from "../../core/time.ts";
import { addTokens, type Counts, type Heading, noCounts, PROMPT_STEPS, SLOT } from "./ledger.ts";

/** Who paid for a call, and for the later ones with its label that are made before `until`. */
export type Payer = { payer: string; until: number };

/** Neighbouring calls that belong to one total, which is looked up for the first alone. */
type Run = { first: MeteredCall; total: number; until: number; promptOver: number; promptUpTo: number };

type Entered = Omit<Counts, "responses"> & { total: number; at: number };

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

compileLightly(enterCalls, continues, count, isSameLabel);

/** The caller holds a transaction. */
export function enterCalls(
  database: Database,
  client: Heading["client"],
  calls: MeteredCall[],
  payerOf: (call: MeteredCall) => Payer,
): void {
  const insertCall = database.query(SQL.insertCall);
  const findCall = database.query<Entered, [number]>(SQL.findCall);
  const changes = new Map<number, Counts>();
  const changeTo = (total: number): Counts => changes.getOrInsertComputed(total, noCounts);
  let run: Run | undefined;
  for (const logged of calls) {
    const isReplay = logged.original && (findCall.get(logged.original.key)?.at ?? Infinity) <= logged.original.before;
    // A replay is entered with no tokens, for the sake of a fork of this fork.
    const call = isReplay ? { ...logged, ...noCounts() } : logged;
    if (!run || !continues(run, call)) run = startRun(database, client, call, payerOf(call));
    const { key, at, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches } = call;
    const row = [key, run.total, at, input, output, cacheWrite5m, cacheWrite1h, cacheRead, searches];
    if (insertCall.run(...row).changes === 0) {
      const earlier = findCall.get(key) as Entered;
      if (!supersedes(call, earlier)) continue;
      count(changeTo(earlier.total), earlier, -1);
      database.query(SQL.replaceCall).run(...row);
    }
    count(changeTo(run.total), call, 1);
  }
  for (const [total, change] of changes) database.query(SQL.addToTotal).run(...Object.values(change), total);
}

/** Who paid for the session's last call of the day before this one. */
export function lastPayer(database: Database, { at, session }: MeteredCall): string {
  const query = database.query<{ payer: string }, [number, number, string]>(SQL.lastPayer);
  return query.get(Math.floor((at - DAY) / SLOT), Math.floor(at / SLOT), session)?.payer ?? "";
}

function startRun(database: Database, client: Heading["client"], first: MeteredCall, { payer, until }: Payer): Run {
  const { at, session, project, model, fast, usOnly } = first;
  const [slot, prompt] = [Math.floor(at / SLOT), promptTokens(first)];
  const promptOver = PROMPT_STEPS.findLast((step) => prompt > step) ?? 0;
  const promptUpTo = PROMPT_STEPS.find((step) => prompt <= step) ?? Infinity;
  const heading = [slot, client, session, project, model, payer, +fast, +usOnly, promptOver];
  const found = database.query<{ id: number }, typeof heading>(SQL.findTotal).get(...heading);
  const total = found?.id ?? Number(database.query(SQL.insertTotal).run(...heading).lastInsertRowid);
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

/** Whether a call that is logged again has come further. A reply's usage grows while it streams. */
function supersedes(later: Tokens, earlier: Tokens): boolean {
  return (later.output - earlier.output || promptTokens(later) - promptTokens(earlier)) > 0;
}
