// Opens the SQLite databases, keeps their schemas up to date, and replaces one that is damaged.

import { Database } from "bun:sqlite";
import { existsSync, renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Context } from "./context.ts";
import { JSON_COLUMNS, readDamage, type Salvage, saveDamage } from "./damage.ts";
import { errorCode, expectedError, KitError, namingFile } from "./errors.ts";
import { makePrivateFolder, unlessMissing } from "./files.ts";
import { blockOnMutex } from "./mutex.ts";

/** Each feature has its own file, so that a hook never opens a large one and damage stays in one place. */
export type DatabaseSpec = {
  name: string;
  /** SQL that takes the schema from version n to n + 1. A released entry is never edited. */
  migrations: readonly string[];
  /** Fills a new database, which may replace a damaged one, from what is kept elsewhere. */
  rebuild?: (ctx: Context, database: Database) => void;
  /** Makes the tables agree with each other again, after damage has cost these some of their rows. */
  afterLoss?: (database: Database, tables: string[]) => void;
};

type Connection = { database: Database; inode?: number };

const COLUMNS_WITH_JSON = `SELECT tables.name, columns.name
  FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
  WHERE tables.type = 'table' AND columns.name IN ('${JSON_COLUMNS.join("', '")}')`;

// No schema will ever need this many migrations, so a higher version is a garbled header and not a newer overkit.
const HIGHEST_VERSION = 100;

class ReplacedError extends KitError {}

const connections = new WeakMap<Context, Map<string, Connection>>();

/** Runs `work` on the database. If it fails because the file is damaged, the file is replaced and the error says so. */
export function withDatabase<T>(ctx: Context, spec: DatabaseSpec, work: (database: Database) => T): T {
  try {
    return work(openDatabase(ctx, spec));
  } catch (error) {
    throw replaceIfDamaged(ctx, error) ?? error;
  }
}

/** The same for work that only reads, which is tried again on the replacement. */
export function readDatabase<T>(ctx: Context, spec: DatabaseSpec, read: (database: Database) => T): T {
  const mayRetry = !isInTransaction(ctx, spec.name);
  try {
    return withDatabase(ctx, spec, read);
  } catch (error) {
    if (!mayRetry || !(error instanceof ReplacedError)) throw error;
    return withDatabase(ctx, spec, read);
  }
}

/** Reads the whole file, and replaces it if it is damaged anywhere. */
export function checkDatabase(ctx: Context, spec: DatabaseSpec): void {
  if (!isDamaged(openDatabase(ctx, spec), true)) return;
  replace(ctx, spec.name);
  openDatabase(ctx, spec);
}

/** `withDatabase` with other writers shut out. All of the work is committed or none of it, and calls may be nested. */
export function transaction<T>(ctx: Context, spec: DatabaseSpec, work: (database: Database) => T): T {
  return withDatabase(ctx, spec, (database) => database.transaction(work).immediate(database));
}

/** The context's one connection to a database. Queries on it belong inside `withDatabase` or `transaction`. */
export function openDatabase(ctx: Context, spec: DatabaseSpec): Database {
  const open = connections.get(ctx) ?? new Map<string, Connection>();
  const connection = open.get(spec.name) ?? connectOrReplace(ctx, spec);
  connections.set(ctx, open.set(spec.name, connection));
  return connection.database;
}

export function isInTransaction(ctx: Context, name: string): boolean {
  return connections.get(ctx)?.get(name)?.database.inTransaction ?? false;
}

/** Whether this context has opened the database. */
export function wasOpened(ctx: Context, name: string): boolean {
  return connections.get(ctx)?.has(name) ?? false;
}

export function databasePath(ctx: Context, name: string): string {
  return join(ctx.paths.data, `${name}.db`);
}

/** Opening a database makes it, so code that must leave no trace asks this first. */
export function hasDatabase(ctx: Context, name: string): boolean {
  return existsSync(databasePath(ctx, name));
}

/** Checks the version without migrating. A file that is missing or damaged is for `openDatabase` to deal with. */
export function isFromNewerVersion(ctx: Context, { name, migrations }: DatabaseSpec): boolean {
  try {
    using database = new Database(databasePath(ctx, name), { readwrite: true, create: false });
    return schemaVersion(database) > migrations.length;
  } catch {
    return false;
  }
}

/** After an unexpected error, checks the open databases. It moves a damaged one away, and returns an error saying so. */
export function replaceIfDamaged(ctx: Context, error: unknown): KitError | undefined {
  if (expectedError(error)) return undefined;
  const isAboutJson = error instanceof SyntaxError || /malformed JSON/.test(String(error));
  for (const [name, { database }] of connections.get(ctx) ?? []) {
    if (!isDamaged(database, isAboutJson)) continue;
    try {
      return new ReplacedError(
        "StorageError",
        `${name}.db was damaged. It is kept as ${replace(ctx, name)}.`,
        "Try again.",
      );
    } catch (obstacle) {
      return expectedError(obstacle);
    }
  }
  return undefined;
}

function replace(ctx: Context, name: string): string {
  const inode = connections.get(ctx)?.get(name)?.inode;
  connections.get(ctx)?.delete(name);
  return moveAway(ctx, name, inode);
}

function connectOrReplace(ctx: Context, spec: DatabaseSpec, mayReplace = true): Connection {
  const path = databasePath(ctx, spec.name);
  makePrivateFolder(ctx.paths.data);
  const stats = statSync(path, { throwIfNoEntry: false });
  const inode = stats?.ino;
  // SQLite takes an empty file for a new one. One that was changed long after it was made has been emptied.
  const wasEmptied = stats?.size === 0 && stats.birthtimeMs > 0 && stats.mtimeMs - stats.birthtimeMs > 10_000;
  try {
    if (!(wasEmptied && mayReplace)) return { database: connect(ctx, path, spec), inode: inode ?? inodeOf(path) };
  } catch (error) {
    const wasReplacedMeanwhile = inode !== undefined && inodeOf(path) !== inode;
    if (!mayReplace || !(isCorruptionError(error) || wasReplacedMeanwhile)) throw namingFile(error, path);
  }
  moveAway(ctx, spec.name, inode);
  return connectOrReplace(ctx, spec, false);
}

function connect(ctx: Context, path: string, spec: DatabaseSpec): Database {
  const database = new Database(path, { strict: true });
  try {
    database.run("PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL");
    if (schemaVersion(database) !== spec.migrations.length) migrate(ctx, database, spec);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

function migrate(ctx: Context, database: Database, spec: DatabaseSpec): void {
  useWriteAheadLog(database);
  const recovered = database
    .transaction(() => {
      const version = schemaVersion(database);
      if (version > spec.migrations.length) {
        const fix = "Run: overkit update. If there is no newer one, the file is damaged: move it away.";
        throw new KitError("MigrationError", `${database.filename} is from a newer overkit.`, fix);
      }
      database.run(`PRAGMA user_version = ${spec.migrations.length}`);
      const damage = readDamage(ctx).findLast((one) => one.database === spec.name && !one.table && !one.salvage);
      if (version === 0 && damage) return { ...damage, salvage: recover(ctx, database, spec, damage.id) };
      for (const migration of spec.migrations.slice(version)) database.run(migration);
      if (version === 0) spec.rebuild?.(ctx, database);
    })
    .immediate();
  if (recovered) saveDamage(ctx, recovered);
}

// This is part of making the new file, so no process sees that file without the rows, and a crash only delays it.
function recover(ctx: Context, database: Database, spec: DatabaseSpec, keptName: string): Salvage {
  const { PageFile }: typeof import("./pages.ts") = require("./pages.ts");
  const { salvage }: typeof import("./salvage.ts") = require("./salvage.ts");
  const file = new PageFile(join(ctx.paths.data, keptName));
  const version = file.userVersion() || spec.migrations.length;
  for (const migration of spec.migrations.slice(0, version)) database.run(migration);
  spec.rebuild?.(ctx, database);
  const saved = salvage(file, database);
  for (const migration of spec.migrations.slice(version)) database.run(migration);
  spec.afterLoss?.(database, saved.incomplete);
  return saved;
}

// This one statement ignores busy_timeout when two processes create the file at once.
function useWriteAheadLog(database: Database, triesLeft = 200): void {
  try {
    database.run("PRAGMA journal_mode = WAL");
  } catch (error) {
    if (errorCode(error) !== "SQLITE_BUSY" || triesLeft === 0) throw error;
    Bun.sleepSync(10);
    useWriteAheadLog(database, triesLeft - 1);
  }
}

function schemaVersion(database: Database): number {
  const version = database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
  if (version >= 0 && version <= HIGHEST_VERSION) return version;
  throw Object.assign(new Error(`The schema version, ${version}, is garbled`), { code: "SQLITE_CORRUPT" });
}

// Unlike a full disk or a busy database, a corrupt header or page is permanent. A migration finds that a table already
// exists when the header has lost the schema's version.
function isCorruptionError(error: unknown): boolean {
  return (
    /^SQLITE_(CORRUPT|NOTADB)/.test(errorCode(error)) ||
    /unsupported file format|^\w+: table \w+ already exists/.test(String(error))
  );
}

function isDamaged(database: Database, checksJson: boolean): boolean {
  const hasInvalidJson = ([table, column]: unknown[]): boolean =>
    database.query(`SELECT 1 FROM ${table} WHERE ${column} <> '' AND NOT json_valid(${column})`).get() !== null;
  try {
    if (database.query("PRAGMA integrity_check(1)").values()[0]?.[0] !== "ok") return true;
    return checksJson && database.query(COLUMNS_WITH_JSON).values().some(hasInvalidJson);
  } catch (error) {
    // An index over a field of a record cannot be checked once the record is garbled.
    return isCorruptionError(error) || /malformed JSON/.test(String(error));
  }
}

/** Renames the file with this inode, unless another process already has, and gives its new path. */
function moveAway(ctx: Context, name: string, inode: number | undefined): string {
  using _lock = blockOnMutex(ctx, "damage");
  const path = databasePath(ctx, name);
  if (inodeOf(path) !== inode) return `${path}.damaged-*`;
  const kept = `${path}.damaged-${ctx.now()}`;
  saveDamage(ctx, { id: basename(kept), database: name });
  for (const suffix of ["-wal", "-shm", ""]) unlessMissing(() => renameSync(path + suffix, kept + suffix));
  return kept;
}

function inodeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}
