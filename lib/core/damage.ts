// Remembers damage to a database, so that it shows until the user has acknowledged it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "./context.ts";
import { listFolder, readText, writeAtomic } from "./files.ts";
import { parseJson } from "./json.ts";
import { plural } from "./text.ts";

/** The columns that hold JSON, in every database. SQLite's integrity check does not look inside them. */
export const JSON_COLUMNS = ["record", "value", "identity", "bookmark"];

const DamageSchema = v.object({
  /** The name of this note and, if the whole file was replaced, of the old file in the data folder. */
  id: v.string(),
  database: v.string(),
  /** Set if one row of this table is skipped, and the file stays in use. */
  table: v.optional(v.string()),
  /** What was copied out of the old file, once it has been. `incomplete` names the tables that may have lost rows. */
  salvage: v.optional(v.object({ rows: v.number(), incomplete: v.array(v.string()) })),
  isAcknowledged: v.optional(v.boolean()),
});

export type Damage = v.InferOutput<typeof DamageSchema>;
export type Salvage = NonNullable<Damage["salvage"]>;

export function readDamage(ctx: Context): Damage[] {
  const folder = join(ctx.paths.data, "damage");
  if (!existsSync(folder)) return [];
  return listFolder(folder)
    .filter((name) => name.endsWith(".json"))
    .sort()
    .flatMap((name) => parseJson(DamageSchema, readText(join(folder, name))) ?? []);
}

export function unacknowledgedDamage(ctx: Context): Damage[] {
  return readDamage(ctx).filter(({ isAcknowledged }) => !isAcknowledged);
}

export function saveDamage(ctx: Context, damage: Damage): void {
  writeAtomic(notePath(ctx, damage.id), JSON.stringify(damage));
}

/** Saves it unless it is known, so that what has been acknowledged stays so. */
export function noteDamage(ctx: Context, damage: Damage): void {
  if (!existsSync(notePath(ctx, damage.id))) saveDamage(ctx, damage);
}

export function describeDamage(ctx: Context, { id, database, table, salvage }: Damage): string {
  if (table) return `${database}.db has a damaged row in its table of ${table}, which was skipped.`;
  const kept = `${database}.db was damaged. It is kept as ${join(ctx.paths.data, id)}.`;
  if (!salvage) return kept;
  const { rows, incomplete } = salvage;
  const loss = incomplete.length > 0 ? `; some may be missing from: ${incomplete.join(", ")}` : ", and none is missing";
  return `${kept} Recovered ${plural(rows, "row")}${loss}.`;
}

function notePath(ctx: Context, id: string): string {
  return join(ctx.paths.data, "damage", `${id}.json`);
}
