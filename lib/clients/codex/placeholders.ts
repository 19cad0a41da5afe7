// While a command runs on Linux, Codex 0.177.4 keeps an empty placeholder at each protected path that does not exist.
// A command that is killed leaves them behind, and later ones take them for the user's own files.

import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { listFolder, makePrivateFolder, modifiedAt } from "../../core/files.ts";
import { shortHash } from "../../core/text.ts";
import { WEEK } from "../../core/time.ts";
import { isRunning } from "../../os/processes.ts";

const PROTECTED_FOLDERS = [".git", ".codex", ".agents", ".aws"];

/** Sandboxes in one folder agree through their TMPDIR on when to remove a placeholder, so they have to share this one. */
export function sharedTemporaryFolder(ctx: Context, cwd: string): string {
  return join(stateFolder(ctx, cwd), "tmp");
}

/** Registers a run in `cwd`. The last run there to end removes the placeholders, as that lifts a sandbox's protection. */
export function watchPlaceholders(ctx: Context, cwd: string, paths: string[]): () => void {
  const root = join(ctx.paths.data, "codex-runs");
  for (const old of listFolder(root).map((name) => join(root, name))) {
    if (ctx.now() - (modifiedAt(old) ?? 0) > WEEK) rmSync(old, { recursive: true, force: true });
  }
  const folder = stateFolder(ctx, cwd);
  makePrivateFolder(sharedTemporaryFolder(ctx, cwd));
  writeFileSync(join(folder, String(ctx.pid)), "");
  return () => {
    rmSync(join(folder, String(ctx.pid)), { force: true });
    if (listFolder(folder).some((name) => /^\d+$/.test(name) && isRunning(Number(name)))) return;
    const folders = PROTECTED_FOLDERS.map((name) => join(cwd, name));
    for (const path of [...folders, ...paths.filter((one) => one.startsWith(`${cwd}/`))]) {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      const isEmptyFolder = stats?.isDirectory() && folders.includes(path) && listFolder(path).length === 0;
      const isEmptyFile = stats?.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0;
      if (isEmptyFolder || isEmptyFile) rmSync(path, { recursive: true, force: true });
    }
  };
}

function stateFolder(ctx: Context, cwd: string): string {
  return join(ctx.paths.data, "codex-runs", shortHash(cwd, 12));
}
