// Brings the ledger up to date with the clients' logs.
import { existsSync } from "node:fs";
import type { Roster } from "../../accounts/logins/roster.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { MINUTE } from "../../core/time.ts";
import { ledgerDatabase } from "./ledger.ts";
import { findLogs, type LogFile, type Unreadable } from "./sources.ts";

export type Progress = (readBytes: number, totalBytes: number) => Promise<void>;

/** A log that differs from what the ledger last read. Unless it has only grown, it is read from its start. */
export type ChangedLog = LogFile & { hasOnlyGrown: boolean; newBytes: number };

type Known = Pick<LogFile, "path" | "size" | "inode" | "changedAt">;

const TURN_WAIT = 10 * MINUTE;

/** Returns what could not be read. A scan that is killed loses nothing, and the next carries on. */
export async function scanLogs(ctx: Context, roster: Roster, progress?: Progress): Promise<Unreadable[]> {
  const first = await survey(ctx, roster);
  if (first.changed.length === 0 && first.gone.length === 0) return first.unreadable;
  const [{ acquireMutex }, { importLogs }] = await Promise.all([import("../../core/mutex.ts"), import("./import.ts")]);
  using turn = await acquireMutex(ctx, "spend", TURN_WAIT);
  if (!turn) throw new KitError("LockError", "Another scan of the transcripts is still running.", "Try again later.");
  const { changed, gone, unreadable } = dataVersion(ctx) === first.version ? first : await survey(ctx, roster);
  return [...unreadable, ...(await importLogs(ctx, roster, { changed, gone }, progress))];
}

async function survey(
  ctx: Context,
  roster: Roster,
): Promise<{ changed: ChangedLog[]; gone: string[]; unreadable: Unreadable[]; version: unknown }> {
  const version = dataVersion(ctx);
  const rows = ledgerDatabase(ctx).query<Known, []>("SELECT path, size, inode, changedAt FROM logs").all();
  const known = new Map(rows.map((row) => [row.path, row]));
  const { logs, unreadable } = await findLogs(ctx, roster);
  const changed: ChangedLog[] = [];
  for (const log of logs) {
    const before = known.get(log.path);
    known.delete(log.path);
    if (before?.inode === log.inode && before.size === log.size && before.changedAt === log.changedAt) continue;
    const hasOnlyGrown = before?.inode === log.inode && before.size < log.size;
    changed.push(Object.assign(log, { hasOnlyGrown, newBytes: log.size - (hasOnlyGrown ? before.size : 0) }));
  }
  // A folder that only some shells name, through CLAUDE_CONFIG_DIR or CODEX_HOME, keeps its bookmarks.
  return { changed, gone: [...known.keys()].filter((path) => !existsSync(path)), unreadable, version };
}

/** Changes when another process has written to the ledger. */
function dataVersion(ctx: Context): unknown {
  return ledgerDatabase(ctx).query("PRAGMA data_version").values()[0]?.[0];
}
