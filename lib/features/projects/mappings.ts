// Which account each project runs on. This is a file, so that a lost database sends no project to another account.

import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, unlessMissing, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";

const Mapping = v.object({
  /** "fixed" never moves. "unplaced" is an `auto` project before its first start: its account only names a pool. */
  mode: v.picklist(["fixed", "auto", "unplaced"]),
  /** As it was named then, which is all that is left to show once it has been removed. */
  account: v.object({ id: v.string(), number: v.number(), email: v.string(), alias: v.optional(v.string()) }),
  pool: v.string(),
  since: v.number(),
});

const MappingsFile = v.object({ version: v.literal(1), projects: v.record(v.string(), Mapping) });

export type Mapping = v.InferOutput<typeof Mapping>;

/** By a folder's real path, or by `<program>:<id>` for another program's project. */
export type Mappings = Record<string, Mapping>;

export function readMappings(ctx: Context): Mappings {
  const text = readText(mappingsPath(ctx));
  if (text === undefined) return {};
  const file = parseJson(MappingsFile, text);
  if (file) return file.projects;
  const message = `${mappingsPath(ctx)} is damaged, so the account of each project is unknown.`;
  throw new KitError("ConfigError", message, "Fix it, or delete it and run cswap map again.");
}

/** Call it inside `inTransaction`, which keeps other writers out. With no mapping, the project's is deleted. */
export function writeMapping(ctx: Context, project: string, mapping: Mapping | undefined): void {
  writeAtomic(mappingsPath(ctx), formatJson({ version: 1, projects: { ...readMappings(ctx), [project]: mapping } }));
}

/** The project itself if it is mapped, or else the nearest folder above it that is. */
export function mappedAncestor(mappings: Mappings, project: string): string | undefined {
  if (Object.hasOwn(mappings, project)) return project;
  return isFolder(project) && project !== "/" ? mappedAncestor(mappings, dirname(project)) : undefined;
}

export function isFolder(project: string): boolean {
  return project.startsWith("/");
}

/** A typed folder's name in the mappings, whichever link or letter case led to it. It need not exist any more. */
export function folderKey(ctx: Context, typed = "."): string {
  const path = expandPath(typed, ctx.paths.home, ctx.cwd);
  return unlessMissing(() => realpathSync.native(path)) ?? path;
}

function mappingsPath(ctx: Context): string {
  return join(ctx.paths.data, "projects.json");
}

export type MappedFolder = { key: string; mapping: Mapping };

/** The mapping that applies in a folder, by default the working one. */
export function mappedFolder(ctx: Context, folder?: string): MappedFolder | undefined {
  const mappings = readMappings(ctx);
  const key = Object.keys(mappings).length > 0 ? mappedAncestor(mappings, folderKey(ctx, folder)) : undefined;
  const mapping = mappings[key ?? ""];
  return key && mapping ? { key, mapping } : undefined;
}
