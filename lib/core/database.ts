// Opens the SQLite databases, keeps their schemas up to date, and replaces one that is damaged.
import { Database } from "bun:sqlite";
import { renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "./context.ts";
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
};

type Connection = { database: Database; inode?: number };

/** The columns that hold JSON, in every database. SQLite's integrity check does not look inside them. */
const JSON_COLUMNS = `SELECT tables.name, columns.name
  FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
  WHERE tables.type = 'table' AND columns.name IN ('record', 'value', 'identity', 'bookmark')`;

const connections = new WeakMap<Context, Map<string, Connection>>();

/** Runs `work` on the database. If it fails because the file is damaged, the file is replaced and the error says so. */
export function withDatabase<T>(ctx: Context, spec: DatabaseSpec, work: (database: Database) => T): T {
  try {
    return work(openDatabase(ctx, spec));
  } catch (error) {
    throw replaceIfDamaged(ctx, error) ?? error;
  }
}

/** The same with other writers shut out. All of the work is committed or none of it, and calls may be nested. */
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

export function databasePath(ctx: Context, name: string): string {
  return join(ctx.paths.data, `${name}.db`);
}

/** Looks without migrating. A file that is missing or damaged is for `openDatabase` to deal with. */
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
  for (const [name, { database, inode }] of connections.get(ctx) ?? []) {
    if (!isDamaged(database, error)) continue;
    connections.get(ctx)?.delete(name);
    try {
      return new KitError("StorageError", moveAway(ctx, databasePath(ctx, name), inode), "Try again.");
    } catch (obstacle) {
      return expectedError(obstacle);
    }
  }
  return undefined;
}

function connectOrReplace(ctx: Context, spec: DatabaseSpec, mayReplace = true): Connection {
  const path = databasePath(ctx, spec.name);
  makePrivateFolder(ctx.paths.data);
  const inode = inodeOf(path);
  try {
    return { database: connect(ctx, path, spec), inode: inode ?? inodeOf(path) };
  } catch (error) {
    const wasReplacedMeanwhile = inode !== undefined && inodeOf(path) !== inode;
    if (!mayReplace || !(isCorruptionError(error) || wasReplacedMeanwhile)) throw namingFile(error, path);
    void ctx.notice(moveAway(ctx, path, inode));
    return connectOrReplace(ctx, spec, false);
  }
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
  database
    .transaction(() => {
      const version = schemaVersion(database);
      if (version > spec.migrations.length) {
        const fix = "Run: overkit update. If there is no newer one, the file is damaged: move it away.";
        throw new KitError("MigrationError", `${database.filename} is from a newer overkit.`, fix);
      }
      for (const migration of spec.migrations.slice(version)) database.run(migration);
      database.run(`PRAGMA user_version = ${spec.migrations.length}`);
      if (version === 0) spec.rebuild?.(ctx, database);
    })
    .immediate();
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
  return database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
}

// Unlike a full disk or a busy database, a corrupt header or page is permanent.
function isCorruptionError(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(errorCode(error)) || /unsupported file format/.test(String(error));
}

/** Whether the database is damaged in a way that can have caused `failure`. */
function isDamaged(database: Database, failure: unknown): boolean {
  const hasInvalidJson = ([table, column]: unknown[]): boolean =>
    database.query(`SELECT 1 FROM ${table} WHERE ${column} <> '' AND NOT json_valid(${column})`).get() !== null;
  try {
    if (database.query("PRAGMA integrity_check(1)").values()[0]?.[0] !== "ok") return true;
    return failure instanceof SyntaxError && database.query(JSON_COLUMNS).values().some(hasInvalidJson);
  } catch (error) {
    return isCorruptionError(error);
  }
}

/** Renames the file with this inode, unless another process already has, and says what became of it. */
function moveAway(ctx: Context, path: string, inode: number | undefined): string {
  using _lock = blockOnMutex(ctx, "damage");
  if (inodeOf(path) !== inode) return `${path} was damaged, and has been replaced.`;
  const kept = `${path}.damaged-${ctx.now()}`;
  for (const suffix of ["-wal", "-shm", ""]) unlessMissing(() => renameSync(path + suffix, kept + suffix));
  return `${path} was damaged. It is kept as ${kept}, and a new one takes its place.`;
}

function inodeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}
