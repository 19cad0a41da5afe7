// The folder in which each migration keeps what it has changed.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { listFolder } from "../../core/files.ts";
import { shownPath } from "../../core/text.ts";
import type { Part } from "../../services/installer/part.ts";

/** The part of a backup for what claude-swap stored as a login and overkit cannot read. */
export const UNREADABLE_LOGINS = "unreadable-logins";

/** Deletes this part of every backup, and returns where it was. */
export function deleteFromBackups(ctx: Context, part: string): string[] {
  const folders = listFolder(backupsFolder(ctx)).map((run) => join(backupsFolder(ctx), run, part));
  const found = folders.filter((folder) => existsSync(folder));
  for (const folder of found) rmSync(folder, { recursive: true });
  return found;
}

/** Version 0.1.0 kept a plain copy of every login that it took from claude-swap. */
export const backupsPart: Part = {
  name: "Backups",
  afterInstall: (ctx) =>
    deleteFromBackups(ctx, "claude-swap").map((path) => `Deleted the old copies of logins in ${shownPath(ctx, path)}.`),
};

export function backupsFolder(ctx: Context): string {
  return join(ctx.paths.data, "moved-in");
}
