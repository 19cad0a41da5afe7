import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "./context.ts";
import { databasePath } from "./database.ts";
import { listFolder } from "./files.ts";
import { retentionCutoff } from "./retention.ts";

const DAYS_KEPT = 30;

/** Deletes the notes that nothing has written in a month of use. */
export function pruneNotes(ctx: Context): void {
  const root = join(ctx.paths.data, "notes");
  // Version 0.1.0 noted which profile each session ran in. Those notes stay until sessions.db has imported them.
  const isImported = existsSync(databasePath(ctx, "sessions"));
  const notes = listFolder(root)
    .filter((topic) => isImported || topic !== "session-profile")
    .flatMap((topic) => listFolder(join(root, topic)).map((name) => join(root, topic, name)))
    .map((path) => ({ path, writtenAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? ctx.now() }));
  const times = notes.map(({ writtenAt }) => writtenAt);
  const cutoff = retentionCutoff(times, DAYS_KEPT, ctx.now());
  for (const { path, writtenAt } of notes) if (writtenAt < cutoff) rmSync(path, { force: true });
}
