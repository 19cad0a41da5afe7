// Which account each project runs on. This is a file, so that a lost database sends no project to another account.

import { realpathSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import { inTransaction } from "../../accounts/logins/state.ts";
import { PERSONAL_POOL } from "../../accounts/routing/pools.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, unlessMissing, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";
import { mappingsPath } from "./file.ts";
import { matchesRemote, remoteName, repositoryAt } from "./repository.ts";

const Mapping = v.object({
  /** "fixed" never moves. "unplaced" is a floating project before its first start: its account only names a pool. */
  mode: v.picklist(["fixed", "auto", "unplaced"]),
  /** As it was named then, which is all that is left to show once it has been removed. */
  account: v.object({ id: v.string(), number: v.number(), email: v.string(), alias: v.optional(v.string()) }),
  pool: v.string(),
  since: v.number(),
  /** Whether a team's work may also go to Codex. */
  allowsCodex: v.optional(v.boolean()),
});

const MappingsFile = v.object({ version: v.literal(1), projects: v.record(v.string(), Mapping) });

export type Mapping = v.InferOutput<typeof Mapping>;

/** By a folder's real path, by `remote:<pattern>`, or by `<program>:<id>` for another program's project. */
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
  const projects = { ...readMappings(ctx), [project]: mapping };
  if (Object.values(projects).some(Boolean)) writeAtomic(mappingsPath(ctx), formatJson({ version: 1, projects }));
  else rmSync(mappingsPath(ctx), { force: true });
}

/** Version 0.1.0 kept the file after the last unmap. While it exists, every request is checked. */
export function removeEmptyMappings(ctx: Context): void {
  if (Object.keys(readMappings(ctx)).length === 0) inTransaction(ctx, () => writeMapping(ctx, "", undefined));
}

const REMOTE = "remote:";

/** The key that a command's folder or `--remote` stands for. */
export function typedKey(ctx: Context, { dir, remote }: { dir?: string; remote?: string }): string {
  if (remote === undefined) return folderKey(ctx, dir);
  if (dir !== undefined)
    throw new KitError("UsageError", "Give a folder or --remote, not both.", "Quote a pattern that has a *.");
  const pattern = remoteName(remote);
  if (/^[^\s/]+\/\S+$|^[^\s/]+\.[^\s/]+$/.test(pattern)) return `${REMOTE}${pattern}`;
  const fix = "Give a host and a path, in quotes: --remote 'github.com/acme/*'";
  throw new KitError("UsageError", "That is not a pattern for git remotes.", fix);
}

export function remotePattern(key: string): string | undefined {
  return key.startsWith(REMOTE) ? key.slice(REMOTE.length) : undefined;
}

/** The mappings of folders and remotes, without other programs' projects, in order of name. */
export function folderMappings(ctx: Context): MappedFolder[] {
  return Object.entries(readMappings(ctx))
    .filter(([key]) => isFolder(key) || remotePattern(key))
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([key, mapping]) => ({ key, mapping }));
}

export function isFolder(project: string): boolean {
  return project.startsWith("/");
}

/** A typed folder's name in the mappings, whichever link or letter case led to it. It need not exist any more. */
export function folderKey(ctx: Context, typed = "."): string {
  const path = expandPath(typed, ctx.paths.home, ctx.cwd);
  return unlessMissing(() => realpathSync.native(path)) ?? path;
}

export type MappedFolder = { key: string; mapping: Mapping };

/** The mapping that applies in a folder, by default the working one. */
export function mappedFolder(ctx: Context, folder?: string, mappings = readMappings(ctx)): MappedFolder | undefined {
  const key = Object.keys(mappings).length > 0 ? nearestKey(ctx, mappings, folderKey(ctx, folder), []) : undefined;
  const mapping = mappings[key ?? ""];
  return key && mapping ? { key, mapping } : undefined;
}

/**
 * Goes up from the folder to the first mapping. At the top of a checkout, that of the repository it comes from is taken.
 * Where that and an enclosing folder's disagree, a team's wins, so that a broad personal pattern takes no work away.
 */
function nearestKey(ctx: Context, mappings: Mappings, folder: string, seen: string[], at = folder): string | undefined {
  // A night job's checkout is in the data folder, and belongs to its repository alone.
  if (at === ctx.paths.data) return undefined;
  if (Object.hasOwn(mappings, at)) return at;
  const above = at === dirname(at) ? undefined : nearestKey(ctx, mappings, folder, seen, dirname(at));
  const keys = [...repositoryKeys(ctx, mappings, folder, seen, at), ...(above ? [above] : [])];
  return keys.find((key) => mappings[key]?.pool !== PERSONAL_POOL) ?? keys[0];
}

/** `seen` ends the search between two clones that are each other's remote. */
function repositoryKeys(ctx: Context, mappings: Mappings, folder: string, seen: string[], top: string): string[] {
  const repository = seen.includes(top) ? undefined : repositoryAt(top);
  if (!repository) return [];
  const { remotes, sources } = repository;
  const inherited = sources.flatMap(
    (source) => nearestKey(ctx, mappings, join(source, relative(top, folder)), [...seen, top]) ?? [],
  );
  // A mapping of the source itself outranks its remotes, and one of a folder above it does not.
  const own = inherited.filter((key) => sources.some((source) => `${key}/`.startsWith(`${source}/`)));
  return own[0] ? own : [...remotes.flatMap((remote) => remoteKey(mappings, remote) ?? []), ...inherited];
}

/** The longest pattern that fits. */
function remoteKey(mappings: Mappings, remote: string): string | undefined {
  const fitting = Object.keys(mappings).filter(
    (key) => remotePattern(key) && matchesRemote(key.slice(REMOTE.length), remote),
  );
  return fitting.sort((one, other) => other.length - one.length)[0];
}
