// Brings the ledger up to date with the clients' logs.

import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { type Move, readSwitches } from "../../accounts/logins/moves.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { type ProfileUse, readProfileUses } from "../../accounts/usage/session-profile.ts";
import type { Context } from "../../core/context.ts";
import { replaceIfDamaged } from "../../core/database.ts";
import type { MeteredCall } from "../../core/metered.ts";
import { requireMutex } from "../../core/mutex.ts";
import { sumBy } from "../../core/sum.ts";
import { MINUTE } from "../../core/time.ts";
import { lastPayer, ledgerDatabase, type PaidBy, recordCalls } from "./ledger.ts";
import { nextChange, payerOf } from "./payer.ts";
import { type Bookmark, type ReadResult, readLog } from "./read-log.ts";
import { type ReadBatch, readBatches } from "./readers.ts";
import { findLogs, type LogFile, type Unreadable } from "./sources.ts";
import { saveTitle } from "./titles.ts";

export type Progress = (readBytes: number, totalBytes: number) => Promise<void>;

/** A log that differs from what the ledger last read. Unless it has only grown, it is read from its start. */
type ChangedLog = LogFile & { hasOnlyGrown: boolean; newBytes: number };

type Changes = { changed: ChangedLog[]; gone: string[] };
type Known = Pick<LogFile, "path" | "size" | "inode" | "changedAt">;

const LOCK_WAIT = 10 * MINUTE;

/** Returns what could not be read. A scan that is killed loses nothing, and the next carries on. */
export async function scanLogs(ctx: Context, roster: Roster, progress?: Progress): Promise<Unreadable[]> {
  using _lock = await requireMutex(ctx, "spend", LOCK_WAIT, "Another scan of the transcripts is still running.");
  try {
    const { unreadable, ...changes } = findChanges(ctx, roster);
    if (changes.changed.length === 0 && changes.gone.length === 0) return unreadable;
    return [...unreadable, ...(await importLogs(ctx, roster, changes, progress))];
  } catch (error) {
    throw replaceIfDamaged(ctx, error) ?? error;
  }
}

function findChanges(ctx: Context, roster: Roster): Changes & { unreadable: Unreadable[] } {
  const rows = ledgerDatabase(ctx).query<Known, []>("SELECT path, size, inode, changedAt FROM logs").all();
  const known = new Map(rows.map((row) => [row.path, row]));
  const { logs, unreadable } = findLogs(ctx, roster);
  const changed: ChangedLog[] = [];
  for (const log of logs) {
    const before = known.get(log.path);
    known.delete(log.path);
    if (before?.inode === log.inode && before.size === log.size && before.changedAt === log.changedAt) continue;
    const hasOnlyGrown = before?.inode === log.inode && before.size < log.size;
    changed.push(Object.assign(log, { hasOnlyGrown, newBytes: log.size - (hasOnlyGrown ? before.size : 0) }));
  }
  // A folder that only some shells name, through CLAUDE_CONFIG_DIR or CODEX_HOME, keeps its bookmarks.
  return { changed, gone: [...known.keys()].filter((path) => !existsSync(path)), unreadable };
}

type Request = ChangedLog & { bookmark?: Bookmark };
type Attribute = (log: ChangedLog, call: MeteredCall) => PaidBy;

const BATCH_BYTES = 4 * 1024 * 1024;
const FIRST_COMMIT_BYTES = 256 * 1024 * 1024;

/** A log's calls and its bookmark are committed together. The caller holds the scan's lock. */
async function importLogs(
  ctx: Context,
  roster: Roster,
  { changed, gone }: Changes,
  progress?: Progress,
): Promise<Unreadable[]> {
  const database = ledgerDatabase(ctx);
  const attribute = attribution(ctx, roster);
  const batches = toBatches(database, changed.toSorted(originalsFirst));
  const totalBytes = sumBy(changed, "newBytes");
  const unreadable: Unreadable[] = [];
  let [readBytes, committedBytes] = [0, 0];
  // Keys are random, so with the default 2 MB of cache most calls would cost a page read and a write.
  database.run("PRAGMA cache_size = -8192; BEGIN IMMEDIATE");
  try {
    for (const path of gone) database.query("DELETE FROM logs WHERE path = ?").run(path);
    for await (const [batch, results] of readBatches(batches)) {
      for (const [index, log] of batch.requests.entries()) {
        const error = recordLog(database, log, results[index] as ReadResult, attribute);
        if (error && error !== "ENOENT") unreadable.push({ path: log.path, error });
      }
      readBytes += batch.bytes;
      await progress?.(readBytes, totalBytes);
      // A commit rewrites nearly every page of calls. Doubling the gap between commits keeps the total work linear.
      if (readBytes < Math.max(FIRST_COMMIT_BYTES, 2 * committedBytes)) continue;
      database.run("COMMIT; BEGIN IMMEDIATE");
      committedBytes = readBytes;
    }
    database.run("COMMIT");
  } finally {
    if (database.inTransaction) database.run("ROLLBACK");
  }
  return unreadable;
}

/** Returns the code of the error that stopped the reading, if one did. */
function recordLog(database: Database, log: Request, first: ReadResult, attribute: Attribute): string | undefined {
  for (let result = first; ; result = readLog({ ...log, bookmark: result.bookmark })) {
    if ("error" in result) return result.error;
    recordCalls(database, log.kind === "rollout" ? "codex" : "claude", result.calls, (call) => attribute(log, call));
    if (result.isUnfinished) continue;
    if (result.title) saveTitle(database, log.path, result.title);
    const row = [log.path, log.size, log.inode, log.changedAt, JSON.stringify(result.bookmark)];
    database.query("INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?, ?)").run(...row);
    return undefined;
  }
}

function attribution(ctx: Context, roster: Roster): Attribute {
  // Most scans find only new calls, which the latest moves explain.
  const latest = readSwitches(ctx, { limit: 100 });
  let all: Move[] | undefined;
  const usesOf = new Map<string, ProfileUse[]>();
  return ({ kind, home }, call) => {
    if (kind === "rollout") return { payer: home, until: Infinity };
    const uses = usesOf.getOrInsertComputed(call.session, (session) => readProfileUses(ctx, session));
    const last = kind === "modelCalls" ? lastPayer(ledgerDatabase(ctx), call) : undefined;
    if (call.at < (latest.at(-1)?.at ?? Infinity)) all ??= readSwitches(ctx);
    const evidence = { roster, swaps: all ?? latest, uses, home, lastPayer: last };
    return { payer: payerOf(call, evidence), until: last === undefined ? nextChange(call.at, evidence) : call.at };
  };
}

// A fork copies its parent's calls, and they belong to the session that is entered first.
function originalsFirst(one: ChangedLog, other: ChangedLog): number {
  if (one.kind !== other.kind) return one.kind > other.kind ? -1 : 1;
  if (one.kind === "rollout") return basename(one.path) < basename(other.path) ? -1 : 1;
  return one.bornAt - other.bornAt || one.changedAt - other.changedAt;
}

function toBatches(database: Database, logs: ChangedLog[]): ReadBatch<Request>[] {
  const saved = database.query<{ bookmark: string }, [string]>("SELECT bookmark FROM logs WHERE path = ?");
  const batches: ReadBatch<Request>[] = [];
  for (const log of logs) {
    if ((batches.at(-1)?.bytes ?? Infinity) >= BATCH_BYTES) batches.push({ requests: [], bytes: 0 });
    const batch = batches.at(-1) as ReadBatch<Request>;
    const bookmark = log.hasOnlyGrown ? saved.get(log.path)?.bookmark : undefined;
    batch.requests.push(bookmark ? { ...log, bookmark: JSON.parse(bookmark) } : log);
    batch.bytes += log.newBytes;
  }
  return batches;
}
