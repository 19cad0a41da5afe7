// Opening a database costs a hook or a render about 2 ms, so what they read of one is kept in a note until it changes.

import { statSync } from "node:fs";
import { version } from "../../package.json";
import type { Context } from "./context.ts";
import { databasePath, isInTransaction } from "./database.ts";
import { unlessItFails } from "./errors.ts";
import { fileStamp } from "./files.ts";
import { readNote, writeNote } from "./notes.ts";

// File times move in ticks, so a file changed this recently could change again and keep its stamp.
const SETTLED_AFTER_MS = 50;

/** What `read` gives, which must be plain JSON and depend on the named database alone. */
export function cachedRead<T>(ctx: Context, database: string, key: string, read: () => T): T {
  const path = databasePath(ctx, database);
  // A commit stays in the write-ahead log until it is copied to the main file, whose stamp does not show it before then.
  if (isInTransaction(ctx, database) || statSync(`${path}-wal`, { throwIfNoEntry: false })?.size) return read();
  const stamp = `${version} ${fileStamp(path)}`;
  const cached = readNote<{ stamp: string; value: T }>(ctx, `read-${database}`, key);
  if (cached?.stamp === stamp) return cached.value;
  const changedAt = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity;
  const isSettled = ctx.now() - changedAt > SETTLED_AFTER_MS + (changedAt % 1000 === 0 ? 2000 : 0);
  const value = read();
  // On a full disk the next caller reads the database too.
  if (isSettled) unlessItFails(() => writeNote(ctx, `read-${database}`, key, { stamp, value }));
  return value;
}
