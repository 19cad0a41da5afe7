// Which repository a session's folder belongs to. Worktrees and jobs' clones are deleted long before their usage is
// forgotten, so what was once seen is kept.
import { basename, dirname, isAbsolute, resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, transaction, withDatabase } from "../../core/database.ts";
import { errorCode } from "../../core/errors.ts";
import { isDirectory, readSmallText, realPath } from "../../core/files.ts";

export const REPOSITORIES: DatabaseSpec = {
  name: "repositories",
  migrations: ["CREATE TABLE repositories (folder TEXT PRIMARY KEY, repository TEXT NOT NULL) WITHOUT ROWID"],
};

const LONGEST_POINTER = 4096;

/** Counts whatever runs in `folder`, or below it, under `repository`. */
export function noteRepository(ctx: Context, folder: string, repository: string): void {
  // The clients log a folder with its links resolved.
  const spellings = new Set([folder, unlessUnreadable(() => realPath(folder)) ?? folder]);
  transaction(ctx, REPOSITORIES, (database) => {
    for (const path of spellings) database.run("REPLACE INTO repositories VALUES (?, ?)", [path, repository]);
  });
}

/** Gives a folder's repository, or the folder itself if it is in none. It runs no git. */
export function repositoryFinder(ctx: Context): (folder: string) => string {
  const rows = withDatabase(ctx, REPOSITORIES, (database) => database.query("SELECT * FROM repositories").values());
  const noted = new Map(rows as [string, string][]);
  const found = new Map<string, string>();
  const above = (folder: string): string | undefined => {
    // A home folder that is itself a repository, for its dotfiles, is not the project of all that lies in it.
    if (!isAbsolute(folder) || folder === ctx.paths.home || folder === dirname(folder)) return undefined;
    return noted.get(folder) ?? repositoryAt(folder) ?? above(dirname(folder));
  };
  const find = (folder: string): string => {
    const nearest = above(folder) ?? folder.replace(/\/\.claude\/worktrees\/.*/s, "");
    // A job's clone can be made from a worktree.
    const repository = (nearest !== folder && above(nearest)) || nearest;
    if (repository !== folder && !noted.has(folder)) noteRepository(ctx, folder, repository);
    return repository;
  };
  return (folder) => found.getOrInsertComputed(folder, find);
}

/** Notes a worktree while it exists. One that is made for a single task may be gone before the next report. */
export function noteWorktree(ctx: Context, folder: string): void {
  const repository = repositoryAt(folder);
  if (repository && repository !== folder) noteRepository(ctx, folder, repository);
}

/** The main checkout, if `folder` is the top of a checkout. A submodule is left to the repository around it. */
function repositoryAt(folder: string): string | undefined {
  return unlessUnreadable(() => {
    if (isDirectory(`${folder}/.git`)) return folder;
    const pointer = /^gitdir: (.+)/.exec(readSmallText(`${folder}/.git`, LONGEST_POINTER) ?? "")?.[1];
    if (!pointer) return undefined;
    const gitFolder = resolve(folder, pointer);
    if (basename(dirname(gitFolder)) !== "worktrees") return gitFolder.includes("/modules/") ? undefined : folder;
    const shared = dirname(dirname(gitFolder));
    return basename(shared).startsWith(".") ? dirname(shared) : shared;
  });
}

function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error)) return undefined;
    throw error;
  }
}
