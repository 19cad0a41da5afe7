// A lasting copy of an artifact's sources, which often lie in a scratchpad that ends with the session.
import { chmodSync, constants, copyFileSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Publish } from "../../clients/claude/artifact-tool.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { makePrivateFolder, unlessMissing } from "../../core/files.ts";
import { shortHash } from "../../core/text.ts";

const MAX_BYTES = 256 * 1024 * 1024;

function copiesFolder(ctx: Context, key: string): string {
  return join(ctx.paths.data, "artifacts", shortHash(key, 16));
}

/**
 * Copies the sources that still exist, laid out as they were published, and returns the page's copy if it is among
 * them. As on the server, a file that an update leaves out is kept.
 */
export function saveSources(ctx: Context, key: string, { page, files }: Publish): string | undefined {
  if (sizeOf(page) === undefined) return undefined;
  const sources = { ...files, [basename(page)]: page };
  if (Object.values(sources).reduce((total, from) => total + ((from && sizeOf(from)) || 0), 0) > MAX_BYTES) {
    throw new KitError("ValidationError", `The sources of ${page} are over the limit of 256 MiB, and were not copied.`);
  }
  // Resolving from the root keeps a name with ".." in it inside the folder.
  const copyOf = (name: string): string => join(copiesFolder(ctx, key), resolve("/", name));
  for (const [name, from] of Object.entries(sources)) {
    if (from === null) rmSync(copyOf(name), { force: true });
    else if (sizeOf(from) !== undefined) copyWhole(ctx, from, copyOf(name));
  }
  return copyOf(basename(page));
}

/** Whether a page is this saved one, where it lies or in a copy of its folder. */
export function isFromSaved(page: string, saved: string | undefined): boolean {
  return saved !== undefined && page.endsWith(`/${basename(dirname(saved))}/${basename(saved)}`);
}

function sizeOf(path: string): number | undefined {
  const stats = unlessMissing(() => statSync(path));
  return stats?.isFile() ? stats.size : undefined;
}

function copyWhole(ctx: Context, from: string, to: string): void {
  const temporary = `${to}.${ctx.pid}.tmp`;
  makePrivateFolder(dirname(to));
  try {
    // Shares the blocks on APFS, Btrfs and XFS, and is a plain copy elsewhere.
    copyFileSync(from, temporary, constants.COPYFILE_FICLONE);
    chmodSync(temporary, 0o600);
    renameSync(temporary, to);
  } finally {
    rmSync(temporary, { force: true });
  }
}
