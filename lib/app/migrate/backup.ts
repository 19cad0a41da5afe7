// Each migration copies the files that it changes or removes to a private folder.
import { existsSync, lstatSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import { makePrivateFolder, writeAtomic } from "../../core/files.ts";
import { isoSeconds } from "../../core/time.ts";

export type Backup = {
  folder: string;
  /** Copies a file that is about to be edited. */
  keep(path: string): void;
  /** Moves a file, or a link, here. */
  take(path: string): void;
};

/** The part of a backup that holds logins. */
export const LOGINS_BACKUP = "claude-swap";

export function backupsFolder(ctx: Context): string {
  return join(ctx.paths.data, "moved-in");
}

export function startBackup(ctx: Context): Backup {
  const folder = join(backupsFolder(ctx), isoSeconds(ctx.now()).replaceAll(":", ""));
  const { home } = ctx.paths;
  const copy = (path: string, asLink: boolean): void => {
    const place = path.startsWith(`${home}/`) ? join(folder, "home", relative(home, path)) : join(folder, "root", path);
    // Two tools may each have lines in one file, and the first copy has both.
    if (lstatSync(place, { throwIfNoEntry: false })) return;
    makePrivateFolder(dirname(place));
    if (asLink) symlinkSync(resolve(dirname(path), readlinkSync(path)), place);
    else writeAtomic(place, readFileSync(path), { mode: statSync(path).mode & 0o777 });
  };
  return {
    folder,
    keep: (path) => copy(path, false),
    take(path) {
      if (!existsSync(path)) return;
      copy(path, lstatSync(path).isSymbolicLink());
      rmSync(path);
    },
  };
}
