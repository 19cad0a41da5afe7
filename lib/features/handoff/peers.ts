// Packages that overclaude or overcodex left waiting. They are taken into the store, and archived as those tools do it.
import { existsSync, realpathSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { makePrivateFolder, readText } from "../../core/files.ts";
import { folderKey, MAX_PACKAGE_BYTES, packageFileName, parseHeader, parsePackage } from "./package.ts";
import { archiveStamp, exclusively, savePackage } from "./store.ts";
import type { Client } from "./succession.ts";

/** `peerFolder` is where the other tool keeps the packages meant for `client`. */
export function adoptPeerPackages(ctx: Context, peerFolder: string, client: Client, folders: string[]): void {
  for (const folder of folders) {
    const path = join(peerFolder, packageFileName(folder));
    if (!existsSync(path)) continue;
    exclusively(ctx, () => {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_PACKAGE_BYTES) return;
      const text = readText(path) ?? "";
      const header = parseHeader(text);
      if (header?.folder !== folder) return;
      const address = { folder: realpathSync(folder), client, holders: [] };
      savePackage(ctx, parsePackage(text), address, Math.min(header.createdAt, ctx.now()));
      const archive = join(peerFolder, "handoff-archive");
      makePrivateFolder(archive);
      renameSync(path, join(archive, `${archiveStamp(ctx.now())}-${folderKey(folder)}.md`));
    });
  }
}
