// The subagents and the messages that they have yet to read. What they say is in files, a folder for each.
import type { Database } from "bun:sqlite";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, openDatabase, selectRecords } from "../../core/database.ts";
import { redactSecrets } from "../../core/failures.ts";
import { makePrivateFolder } from "../../core/files.ts";
import { retentionCutoff } from "../../core/retention.ts";
import { formatTime } from "../../core/time.ts";
import { type Agent, type Correspondent, type Grant, isAtWork, isSameCaller } from "./agent.ts";

export type Message = { text: string; grant: Grant; sender?: Correspondent };

const DAYS_KEPT = 30;

export const HERD: DatabaseSpec = {
  name: "herd",
  migrations: [
    `CREATE TABLE agents (
       id TEXT PRIMARY KEY, record TEXT NOT NULL,
       name AS (lower(record ->> 'name')), updated AS (record ->> 'updatedAt'), worker AS (record ->> '$.worker.id'),
       parent_pid AS (record ->> '$.parent.pid'), parent_session AS (record ->> '$.parent.sessionId'));
     CREATE INDEX agents_by_name ON agents (name);
     CREATE INDEX agents_by_update ON agents (updated);
     CREATE INDEX agents_by_worker ON agents (worker);
     CREATE INDEX agents_by_parent_pid ON agents (parent_pid);
     CREATE INDEX agents_by_parent_session ON agents (parent_session);
     CREATE TABLE mail (number INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, record TEXT NOT NULL);`,
  ],
};

export function withHerdLocked<T>(ctx: Context, work: () => T): T {
  return database(ctx).transaction(work).immediate();
}

/** Oldest first, as are the other lists. */
export function readAgents(ctx: Context): Agent[] {
  return select(ctx, "true");
}

export function countAgents(ctx: Context): number {
  return database(ctx).query<{ agents: number }, []>("SELECT count(*) AS agents FROM agents").get()?.agents ?? 0;
}

export function readAgent(ctx: Context, id: string): Agent | undefined {
  return select(ctx, "id = ?", id)[0];
}

/** Those that were given work that has not ended, even if their worker has died. */
export function agentsWithWorker(ctx: Context): Agent[] {
  return select(ctx, "worker > 0");
}

/** Those, and any other that has changed since then. */
export function agentsActiveSince(ctx: Context, time: number): Agent[] {
  return select(ctx, "worker > 0 OR updated > ?", time);
}

export function agentsOf(ctx: Context, caller: Correspondent): Agent[] {
  const near = select(ctx, "parent_pid = ? OR parent_session = ?", caller.pid, caller.sessionId);
  return near.filter(({ parent }) => isSameCaller(parent, caller));
}

/** At least all whose name is the word or whose id starts with it, for `matchAgent` to choose from. */
export function agentsLike(ctx: Context, typed: string): Agent[] {
  const word = typed.toLowerCase();
  // SQLite knows the letter case of ASCII alone.
  return /^[ -~]*$/.test(word) ? select(ctx, "name = ?1 OR id BETWEEN ?1 AND ?1 || '~'", word) : readAgents(ctx);
}

export function insertAgent(ctx: Context, agent: Agent): void {
  database(ctx).run("INSERT INTO agents VALUES (?, ?)", [agent.id, JSON.stringify(agent)]);
}

export function patchAgent(ctx: Context, id: string, fields: Partial<Agent>): void {
  withHerdLocked(ctx, () => {
    const record = JSON.stringify({ ...readAgent(ctx, id), ...fields, updatedAt: ctx.now() });
    database(ctx).run("UPDATE agents SET record = ? WHERE id = ?", [record, id]);
  });
}

export function deleteAgent(ctx: Context, id: string): void {
  rmSync(agentFolder(ctx, id), { recursive: true, force: true });
  dropMail(ctx, id);
  database(ctx).run("DELETE FROM agents WHERE id = ?", [id]);
}

export function pruneAgents(ctx: Context): void {
  const times = database(ctx).query("SELECT updated FROM agents").values().flat() as number[];
  const cutoff = retentionCutoff(times, DAYS_KEPT, ctx.now());
  for (const agent of select(ctx, "updated < ?", cutoff)) if (!isAtWork(agent)) deleteAgent(ctx, agent.id);
}

export function addMail(ctx: Context, id: string, message: Message): void {
  database(ctx).run("INSERT INTO mail (agent, record) VALUES (?, ?)", [id, JSON.stringify(message)]);
}

export function readMail(ctx: Context, id: string): (Message & { number: number })[] {
  const sql = "SELECT number, record FROM mail WHERE agent = ? ORDER BY number";
  const rows = database(ctx).query<{ number: number; record: string }, [string]>(sql).all(id);
  return rows.map(({ number, record }) => ({ ...JSON.parse(record), number }));
}

export function dropMail(ctx: Context, id: string, upTo: number = Number.MAX_SAFE_INTEGER): void {
  database(ctx).run("DELETE FROM mail WHERE agent = ? AND number <= ?", [id, upTo]);
}

export function answerPath(ctx: Context, id: string): string {
  return join(agentFolder(ctx, id), "result.md");
}

export function logPath(ctx: Context, id: string): string {
  return join(agentFolder(ctx, id), "log.txt");
}

export function appendLog(ctx: Context, id: string, speaker: string, text: string): void {
  makePrivateFolder(agentFolder(ctx, id));
  const entry = `${formatTime(ctx.now())} ${speaker}: ${redactSecrets(text).trim().replaceAll("\n", "\n  ")}\n`;
  appendFileSync(logPath(ctx, id), entry, { mode: 0o600 });
}

// The plus keeps SQLite from reading every row for the sake of their order.
function select(ctx: Context, condition: string, ...values: (string | number)[]): Agent[] {
  const sql = `SELECT record FROM agents WHERE ${condition} ORDER BY +rowid`;
  return selectRecords(database(ctx), sql, ...values);
}

function agentFolder(ctx: Context, id: string): string {
  return join(ctx.paths.data, "herd", id);
}

function database(ctx: Context): Database {
  return openDatabase(ctx, HERD);
}
