// The subagents and the messages that they have yet to read. Their answers and logs are files, in a folder for each.

import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, transaction, withDatabase } from "../../core/database.ts";
import { listFolder, readText, writeAtomic } from "../../core/files.ts";
import { RecordTable } from "../../core/records.ts";
import { retentionCutoff } from "../../core/time.ts";
import { type Agent, AgentSchema, type Caller, CallerSchema, GrantSchema, isActive, isSameCaller } from "./agent.ts";

const MessageSchema = v.object({ text: v.string(), grant: GrantSchema, sender: v.optional(CallerSchema) });
export type AgentMessage = v.InferOutput<typeof MessageSchema>;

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

const agents = new RecordTable(HERD, "agents", AgentSchema);
const mail = new RecordTable(HERD, "mail", MessageSchema);

export function withAgentsLocked<T>(ctx: Context, work: () => T): T {
  return transaction(ctx, HERD, work);
}

/** Oldest first, as are the other lists. */
export function readAgents(ctx: Context): Agent[] {
  return select(ctx, "true");
}

export function countAgents(ctx: Context): number {
  return agents.count(ctx);
}

export function readAgent(ctx: Context, id: string): Agent | undefined {
  return select(ctx, "id = ?", id)[0];
}

/** The subagents whose work has not ended, even if their worker has died. */
export function agentsWithWorker(ctx: Context): Agent[] {
  return select(ctx, "worker > 0");
}

/** The subagents that have a worker, and any other that has changed since `time`. */
export function agentsActiveSince(ctx: Context, time: number): Agent[] {
  return select(ctx, "worker > 0 OR updated > ?", time);
}

export function agentsOf(ctx: Context, caller: Caller): Agent[] {
  const near = select(ctx, "parent_pid = ? OR parent_session = ?", caller.pid, caller.sessionId);
  return near.filter(({ parent }) => isSameCaller(parent, caller));
}

/** At least all whose name is the word or whose id starts with it, for `matchAgent` to choose from. */
export function agentsLike(ctx: Context, typed: string): Agent[] {
  const word = typed.toLowerCase();
  // SQLite's `lower` handles only ASCII, so any other name is matched by the caller.
  return /^[ -~]*$/.test(word) ? select(ctx, "name = ?1 OR id BETWEEN ?1 AND ?1 || '~'", word) : readAgents(ctx);
}

export function insertAgent(ctx: Context, agent: Agent): void {
  agents.put(ctx, { id: agent.id }, agent);
}

export function patchAgent(ctx: Context, id: string, fields: Partial<Agent>): void {
  withAgentsLocked(ctx, () => {
    const stored = readAgent(ctx, id);
    if (stored) agents.put(ctx, { id }, { ...stored, ...fields, updatedAt: ctx.now() });
  });
}

export function deleteAgent(ctx: Context, id: string): void {
  rmSync(agentFolder(ctx, id), { recursive: true, force: true });
  deleteMessages(ctx, id);
  agents.delete(ctx, "id = ?", id);
}

export function pruneAgents(ctx: Context): void {
  const times = withDatabase(ctx, HERD, (database) => database.query("SELECT updated FROM agents").values());
  const cutoff = retentionCutoff(times.flat() as number[], DAYS_KEPT, ctx.now());
  for (const agent of select(ctx, "updated < ?", cutoff)) {
    // A clone that is still there holds files that the repository lacks.
    const hasClone = agent.isolation && existsSync(agent.isolation.clone.worktree);
    if (!isActive(agent) && !hasClone) deleteAgent(ctx, agent.id);
  }
}

export function addMessage(ctx: Context, id: string, message: AgentMessage): void {
  mail.put(ctx, { agent: id }, message);
}

export function unreadMessages(ctx: Context, id: string): (AgentMessage & { number: number })[] {
  const rows = mail.entries<number>(ctx, "number", "agent = ? ORDER BY number", id);
  return rows.map(([number, message]) => ({ ...message, number }));
}

export function deleteMessages(ctx: Context, id: string, upTo: number = Number.MAX_SAFE_INTEGER): void {
  mail.delete(ctx, "agent = ? AND number <= ?", id, upTo);
}

export function answerPath(ctx: Context, id: string): string {
  return join(agentFolder(ctx, id), "result.md");
}

export function logPath(ctx: Context, id: string): string {
  return join(agentFolder(ctx, id), "log.txt");
}

/** Oldest first. The last is empty if that turn gave no answer. */
export function readAnswers(ctx: Context, id: string): string[] {
  return [...earlierAnswerPaths(ctx, id), answerPath(ctx, id)].flatMap((path) => readText(path) ?? []);
}

/** The answer before it is kept in a numbered file. */
export function saveAnswer(ctx: Context, id: string, answer: string): void {
  const path = answerPath(ctx, id);
  if (readText(path)) renameSync(path, earlierAnswerPath(ctx, id, earlierAnswerPaths(ctx, id).length + 1));
  writeAtomic(path, answer);
}

/** Unlike `patchAgent`, this leaves `updatedAt` alone, because printing an answer does not change the subagent. */
export function noteShown(ctx: Context, id: string, shownAnswers: number): void {
  withAgentsLocked(ctx, () => {
    const stored = readAgent(ctx, id);
    if (stored && shownAnswers > (stored.shownAnswers ?? 0)) agents.put(ctx, { id }, { ...stored, shownAnswers });
  });
}

export function newClonePath(ctx: Context): string {
  return join(ctx.paths.data, "herd-clones", crypto.randomUUID().slice(0, 8));
}

function earlierAnswerPaths(ctx: Context, id: string): string[] {
  const names = listFolder(agentFolder(ctx, id)).filter((name) => /^result-\d+\.md$/.test(name));
  return names.map((_, index) => earlierAnswerPath(ctx, id, index + 1));
}

function earlierAnswerPath(ctx: Context, id: string, number: number): string {
  return join(agentFolder(ctx, id), `result-${number}.md`);
}

// Without the plus, SQLite would scan the whole table in rowid order instead of using an index.
function select(ctx: Context, condition: string, ...values: (string | number)[]): Agent[] {
  return agents.select(ctx, `${condition} ORDER BY +rowid`, ...values);
}

function agentFolder(ctx: Context, id: string): string {
  return join(ctx.paths.data, "herd", id);
}
