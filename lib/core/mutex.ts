import { Database } from "bun:sqlite";
import { statSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "./context.ts";
import { errorCode, KitError, namingFile } from "./errors.ts";
import { makePrivateFolder } from "./files.ts";
import { pollUntil } from "./wait.ts";

const TAKE = "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE";

/**
 * Takes the named lock among overkit's processes, or returns nothing if it is still held after `waitMs`.
 * Hold it with `using`. The system frees it when its holder dies.
 */
export async function acquireMutex(ctx: Context, name: string, waitMs = 0): Promise<Disposable | undefined> {
  const database = openLock(ctx, name);
  if (await pollUntil(() => tryExclusive(database), waitMs)) return { [Symbol.dispose]: () => database.close() };
  database.close();
  return undefined;
}

/** The same for work that cannot go on without the lock. `holder` is a sentence that says who else has it. */
export async function requireMutex(ctx: Context, name: string, waitMs: number, holder: string): Promise<Disposable> {
  const lock = await acquireMutex(ctx, name, waitMs);
  if (lock) return lock;
  throw new KitError("LockError", holder, "Try again when it ends.");
}

/** The same for code that cannot await, and a lock that is held only for a moment. */
export function blockOnMutex(ctx: Context, name: string): Disposable {
  const database = openLock(ctx, name);
  database.run(`PRAGMA busy_timeout = 5000; ${TAKE}`);
  return { [Symbol.dispose]: () => database.close() };
}

// The lock is SQLite's on an empty file. Opening that file any other way in this process would drop it.
function openLock(ctx: Context, name: string): Database {
  const path = join(ctx.paths.data, "locks", name);
  makePrivateFolder(dirname(path));
  try {
    // SQLite cannot lock a file that has been overwritten, so emptying such a file takes no one's lock.
    if (statSync(path, { throwIfNoEntry: false })?.size) truncateSync(path);
    return new Database(path);
  } catch (error) {
    throw namingFile(error, path);
  }
}

function tryExclusive(database: Database): boolean {
  try {
    database.run(TAKE);
    return true;
  } catch (error) {
    if (errorCode(error) === "SQLITE_BUSY") return false;
    throw namingFile(error, database.filename);
  }
}
