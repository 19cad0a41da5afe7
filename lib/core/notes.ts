// Small disposable state with one writer, such as what a hook has already told a session. A note is one JSON file,
// which costs a hook far less than a database write.

import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "./context.ts";
import { hasDatabase } from "./database.ts";
import { listFolder, readText, writeAtomic } from "./files.ts";
import { parseJsonObject } from "./json.ts";
import { retentionCutoff } from "./time.ts";

export function readNote<T extends object>(ctx: Context, topic: string, key: string): T | undefined {
  return parseJsonObject(readText(notePath(ctx, topic, key))) as T | undefined;
}

export function writeNote(ctx: Context, topic: string, key: string, note: object): void {
  writeAtomic(notePath(ctx, topic, key), JSON.stringify(note), { mode: 0o600, durable: false, replaceLink: true });
}

export function deleteNote(ctx: Context, topic: string, key: string): void {
  rmSync(notePath(ctx, topic, key), { force: true });
}

// Keys come from outside, so anything but a plain id is hashed.
function notePath(ctx: Context, topic: string, key: string): string {
  return join(ctx.paths.data, "notes", topic, `${/^[\w-]{1,64}$/.test(key) ? key : Bun.hash(key)}.json`);
}

const DAYS_KEPT = 30;

/** Deletes the notes that nothing has written in a month of use, apart from the `kept` keys of each topic. */
export function pruneNotes(ctx: Context, kept: Record<string, string[]> = {}): void {
  const root = join(ctx.paths.data, "notes");
  // Version 0.1.0 noted which profile each session ran in. Those notes stay until sessions.db has imported them.
  const isImported = hasDatabase(ctx, "sessions");
  const notes = listFolder(root)
    .filter((topic) => isImported || topic !== "session-profile")
    .flatMap((topic) => listFolder(join(root, topic)).map((name) => join(root, topic, name)))
    .map((path) => ({ path, writtenAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? ctx.now() }));
  const times = notes.map(({ writtenAt }) => writtenAt);
  const cutoff = retentionCutoff(times, DAYS_KEPT, ctx.now());
  const spared = new Set(Object.entries(kept).flatMap(([topic, keys]) => keys.map((key) => notePath(ctx, topic, key))));
  for (const { path, writtenAt } of notes) if (writtenAt < cutoff && !spared.has(path)) rmSync(path, { force: true });
}
