// Finds every log of usage on the machine.
import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { allProfiles, type Roster } from "../../accounts/logins/roster.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { transcriptKind } from "../../clients/claude/transcript-usage.ts";
import { codexHomes } from "../../clients/codex/homes.ts";
import { isRollout, ROLLOUT_FOLDERS } from "../../clients/codex/rollout-usage.ts";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import type { LogKind } from "./read-log.ts";

export type LogFile = {
  path: string;
  kind: LogKind;
  /** The Claude home, or the name of the Codex account, that alone writes to the file's folder. Otherwise empty. */
  home: string;
  size: number;
  inode: number;
  changedAt: number;
  bornAt: number;
};

export type Unreadable = { path: string; error: string };
export type Sources = { logs: LogFile[]; unreadable: Unreadable[] };

type Root = { folder: string; home: string; kindOf(name: string): LogKind | undefined };

export function findLogs(ctx: Context, roster: Roster): Sources {
  const sources: Sources = { logs: [], unreadable: [] };
  const roots = [...allProfiles(ctx, roster), callerProfile(ctx)].map(
    ({ dir, isDefault }): Root => ({ folder: `${dir}/projects`, home: isDefault ? "" : dir, kindOf: transcriptKind }),
  );
  const distinct = new Map<string, Root>();
  for (const root of [...roots, ...codexRoots(ctx)]) {
    try {
      if (!statSync(root.folder, { throwIfNoEntry: false })) continue;
      const folder = realpathSync(root.folder);
      const isShared = (distinct.get(folder) ?? root).home !== root.home;
      distinct.set(folder, { ...root, folder, home: isShared ? "" : root.home });
    } catch (error) {
      noteUnreadable(sources, root.folder, error);
    }
  }
  const seen = new Set(distinct.keys());
  for (const root of distinct.values()) visit(root.folder, undefined, root, seen, sources);
  return sources;
}

function codexRoots(ctx: Context): Root[] {
  const kindOf: Root["kindOf"] = (name) => (isRollout(name) ? "rollout" : undefined);
  return codexHomes(ctx).flatMap(({ name, home }) =>
    ROLLOUT_FOLDERS.map((folder) => ({ folder: join(home, folder), home: name, kindOf })),
  );
}

/** Adds a log, or the logs in a folder. `seen` ends a loop of links, and one bad entry does not hide the others. */
function visit(path: string, entry: Dirent | undefined, root: Root, seen: Set<string>, sources: Sources): void {
  try {
    const kind = entry && root.kindOf(entry.name);
    const stats = kind || entry?.isSymbolicLink() ? statSync(path) : undefined;
    if (kind && stats?.isFile()) {
      const { size, ino: inode, mtimeMs: changedAt, birthtimeMs } = stats;
      sources.logs.push({ path, kind, home: root.home, size, inode, changedAt, bornAt: birthtimeMs || changedAt });
    } else if (!entry || entry.isDirectory()) {
      for (const child of readdirSync(path, { withFileTypes: true })) {
        visit(`${path}/${child.name}`, child, root, seen, sources);
      }
    } else if (stats?.isDirectory()) {
      const target = realpathSync(path);
      if (!seen.has(target)) visit(target, undefined, root, seen.add(target), sources);
    }
  } catch (error) {
    noteUnreadable(sources, path, error);
  }
}

function noteUnreadable(sources: Sources, path: string, error: unknown): void {
  if (!["ENOENT", "ELOOP"].includes(errorCode(error))) sources.unreadable.push({ path, error: errorCode(error) });
}
