// A table that keeps one JSON record in each row, beside the columns by which it is found.
import * as v from "valibot";
import type { Context } from "./context.ts";
import { noteDamage } from "./damage.ts";
import { type DatabaseSpec, readDatabase, withDatabase } from "./database.ts";
import { unlessItFails } from "./errors.ts";
import { shortHash } from "./text.ts";

type SqlValue = string | number | null;

/** Each `where` is the SQL after WHERE, and may end in ORDER BY or LIMIT. `values` fill its question marks. */
export class RecordTable<T> {
  constructor(
    private readonly database: DatabaseSpec,
    private readonly name: string,
    private readonly schema: v.GenericSchema<T>,
    private readonly column = "record",
  ) {}

  select(ctx: Context, where = "true", ...values: SqlValue[]): T[] {
    return this.entries(ctx, "NULL", where, ...values).map(([, record]) => record);
  }

  /** Each record with the value of the column `key`. */
  entries<Key = string>(ctx: Context, key: string, where = "true", ...values: SqlValue[]): [Key, T][] {
    const sql = `SELECT ${key}, ${this.column} FROM ${this.name} WHERE ${where}`;
    return readDatabase(ctx, this.database, (database) => {
      const rows = database.query(sql).values(...values) as [Key, string | null][];
      return rows.flatMap(([id, json]): [Key, T][] => {
        const record: unknown = JSON.parse(json ?? "null");
        return this.isValid(ctx, record) ? [[id, record]] : [];
      });
    });
  }

  count(ctx: Context, where = "true", ...values: SqlValue[]): number {
    const sql = `SELECT count(*) FROM ${this.name} WHERE ${where}`;
    return readDatabase(ctx, this.database, (database) => Number(database.query(sql).values(...values)[0]?.[0]));
  }

  /** Adds a row. If one has the same unique key, it keeps its place and gets this record and these columns. */
  put(ctx: Context, columns: Record<string, SqlValue>, record: T): T {
    const row = { ...columns, [this.column]: JSON.stringify(record) };
    const names = Object.keys(row);
    const sql = `INSERT INTO ${this.name} (${names}) VALUES (${names.map(() => "?")})
      ON CONFLICT DO UPDATE SET ${names.map((name) => `${name} = excluded.${name}`)}`;
    withDatabase(ctx, this.database, (database) => database.query(sql).run(...Object.values(row)));
    return record;
  }

  delete(ctx: Context, where: string, ...values: SqlValue[]): void {
    withDatabase(ctx, this.database, (database) => database.run(`DELETE FROM ${this.name} WHERE ${where}`, values));
  }

  // A record of the wrong shape is skipped and reported, so that it does not block the others. It stays in the
  // file. The schema only checks: a record is returned as it was stored, with any field that a newer version added.
  private isValid(ctx: Context, record: unknown): record is T {
    if (v.is(this.schema, record)) return true;
    const id = `row-${shortHash(JSON.stringify([this.database.name, this.name, record]), 12)}`;
    unlessItFails(() => noteDamage(ctx, { id, database: this.database.name, table: this.name }));
    return false;
  }
}
