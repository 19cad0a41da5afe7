// Handoff packages that overclaude or overcodex saved and that no session has loaded yet.
import { existsSync, realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { listFolder, makePrivateFolder, readSmallText } from "../../core/files.ts";
import { plural } from "../../core/text.ts";
import {
  folderKey,
  MAX_PACKAGE_BYTES,
  packageFileName,
  parseHeader,
  parsePackage,
} from "../../features/handoff/package.ts";
import { archiveStamp, type Client, exclusively, savePackage } from "../../features/handoff/store.ts";
import type { MigrationStep } from "./steps.ts";

/** Saves the packages in `toolFolder` for `client`, and archives their files in the way that those tools do. */
export function takePackages(ctx: Context, toolFolder: string, client: Client): MigrationStep[] {
  const count = waitingPackages(toolFolder).length;
  if (count === 0) return [];
  const archive = join(toolFolder, "handoff-archive");
  const run = (): void =>
    exclusively(ctx, () => {
      for (const { path, text, folder, createdAt } of waitingPackages(toolFolder)) {
        const address = { folder: realpathSync(folder), client, holders: [] };
        savePackage(ctx, parsePackage(text), address, Math.min(createdAt, ctx.now()));
        makePrivateFolder(archive);
        renameSync(path, join(archive, `${archiveStamp(ctx.now())}-${folderKey(folder)}.md`));
      }
    });
  return [{ what: `Take ${plural(count, "waiting handoff package")}`, run }];
}

function waitingPackages(toolFolder: string): { path: string; text: string; folder: string; createdAt: number }[] {
  return listFolder(toolFolder)
    .filter((name) => name.startsWith("handoff-pending-"))
    .flatMap((name) => {
      const path = join(toolFolder, name);
      const text = readSmallText(path, MAX_PACKAGE_BYTES) ?? "";
      const header = parseHeader(text);
      return header && packageFileName(header.folder) === name && existsSync(header.folder)
        ? { path, text, ...header }
        : [];
    });
}
