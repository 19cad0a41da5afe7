// Every artifact that any account has published, or any session has read.

import * as v from "valibot";
import { AccountRefSchema } from "../../accounts/logins/moves.ts";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, hasDatabase, transaction, withDatabase } from "../../core/database.ts";
import { RecordTable } from "../../core/records.ts";

const ArtifactSchema = v.object({
  /** The first UUID or short code that it was known by. */
  key: v.string(),
  url: v.string(),
  /** Empty for one that has only been read. */
  title: v.string(),
  description: v.optional(v.string()),
  owner: v.optional(AccountRefSchema),
  /** Whether the owner was worked out afterwards, not seen at the publish. */
  isOwnerInferred: v.boolean(),
  /** When it was last published. */
  at: v.number(),
  folder: v.optional(v.string()),
  /** The file that it was published from, and overkit's copy of it. */
  source: v.optional(v.string()),
  saved: v.optional(v.string()),
  /** Whether the file had changed since the publish by the time that it was copied. */
  isSavedLate: v.optional(v.boolean()),
  /** The key of the copy that was republished in its place. */
  republishedAs: v.optional(v.string()),
});
export type Artifact = v.InferOutput<typeof ArtifactSchema>;

/** One word of a search, with the artifact that it is a link to and the registered accounts that it names. */
type Term = { text: string; key?: string; owners: string[] };

export const ARTIFACTS: DatabaseSpec = {
  name: "artifacts",
  migrations: [
    `CREATE TABLE artifacts (
       key TEXT PRIMARY KEY, at INTEGER NOT NULL, record TEXT NOT NULL, words TEXT, owner TEXT, owner_words TEXT);
     CREATE INDEX artifacts_by_time ON artifacts (at, key, words, owner, owner_words) WHERE words IS NOT NULL;
     CREATE TABLE codes (code TEXT PRIMARY KEY, key TEXT NOT NULL) WITHOUT ROWID;
     CREATE TABLE sessions (session TEXT, key TEXT, PRIMARY KEY (session, key)) WITHOUT ROWID;
     CREATE TABLE scanned (path TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;`,
  ],
};

const artifacts = new RecordTable(ARTIFACTS, "artifacts", ArtifactSchema);

/** Stores the artifact, to be found by each of `codes` from now on. */
export function putArtifact(ctx: Context, artifact: Artifact, codes: string[] = []): Artifact {
  const { key, at, url, title, description, source, folder, owner } = artifact;
  const words = title ? searchable(url, title, description, source, folder) : null;
  const columns = { key, at, words, owner: owner?.id ?? null, owner_words: searchable(owner?.alias, owner?.email) };
  return transaction(ctx, ARTIFACTS, (database) => {
    for (const code of [key, ...codes]) database.run("INSERT OR IGNORE INTO codes VALUES (?, ?)", [code, key]);
    return artifacts.put(ctx, columns, artifact);
  });
}

export function artifactByCode(ctx: Context, code: string): Artifact | undefined {
  return select(ctx, "key = (SELECT key FROM codes WHERE code = ?)", [code])[0];
}

/** Texts in the form in which a search compares them. */
export function searchable(...texts: (string | undefined)[]): string {
  return texts.join("\n").normalize().toLowerCase();
}

/** The keys of the published ones that match every term, newest first. */
export function publishedKeys(ctx: Context, terms: Term[] = [], accounts: { id: string }[] = []): string[] {
  if (!hasCatalog(ctx)) return [];
  const isAmong = "owner IN (SELECT value FROM json_each(?))";
  const matches = ` AND (instr(words, ?) OR key = ? OR iif(${isAmong}, ${isAmong}, instr(owner_words, ?)))`;
  const sql = `SELECT key FROM artifacts WHERE words IS NOT NULL${matches.repeat(terms.length)} ORDER BY at DESC`;
  const registered = JSON.stringify(accounts.map(({ id }) => id));
  const values = terms.flatMap(({ text, key = null, owners }) => [text, key, registered, JSON.stringify(owners), text]);
  return withDatabase(ctx, ARTIFACTS, (database) => database.query(sql).values(...values)).flat() as string[];
}

/** Newest first. */
export function artifactsByKeys(ctx: Context, keys: string[]): Artifact[] {
  return select(ctx, "key IN (SELECT value FROM json_each(?))", [JSON.stringify(keys)]);
}

/** Those that the session published, read or inherited, each in its latest copy. */
export function sessionArtifacts(ctx: Context, sessionId: string): Artifact[] {
  const own = select(ctx, "key IN (SELECT key FROM sessions WHERE session = ?)", [sessionId]);
  const latest = own.map((artifact) => republishings(ctx, artifact).at(-1) ?? artifact);
  return [...new Map(latest.map((artifact) => [artifact.key, artifact])).values()];
}

/** The copy that replaced it, the copy that replaced that one, and so on. */
export function republishings(ctx: Context, artifact: Artifact): Artifact[] {
  const next = artifact.republishedAs && artifactByCode(ctx, artifact.republishedAs);
  return next ? [next, ...republishings(ctx, next)] : [];
}

export function addToSession(ctx: Context, sessionId: string, artifact: Artifact): void {
  const sql = "INSERT OR IGNORE INTO sessions VALUES (?, ?)";
  withDatabase(ctx, ARTIFACTS, (database) => database.run(sql, [sessionId, artifact.key]));
}

/** The stamp that each transcript had when it was last searched. */
export function scannedStamps(ctx: Context): Map<string, string> {
  const rows = withDatabase(ctx, ARTIFACTS, (database) => database.query("SELECT path, stamp FROM scanned").values());
  return new Map(rows as [string, string][]);
}

export function replaceScannedStamps(ctx: Context, stamps: Map<string, string>): void {
  transaction(ctx, ARTIFACTS, (database) => {
    database.run("DELETE FROM scanned");
    for (const row of stamps) database.query("INSERT INTO scanned VALUES (?, ?)").run(...row);
  });
}

// A user who has never published gets no database file.
function hasCatalog(ctx: Context): boolean {
  return hasDatabase(ctx, ARTIFACTS.name);
}

function select(ctx: Context, condition: string, values: string[]): Artifact[] {
  return hasCatalog(ctx) ? artifacts.select(ctx, `${condition} ORDER BY at DESC`, ...values) : [];
}
