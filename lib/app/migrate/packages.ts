import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { listFolder, readText } from "../../core/files.ts";
import { plural } from "../../core/text.ts";
import { packageFileName, parseHeader } from "../../features/handoff/package.ts";
import { adoptPeerPackages } from "../../features/handoff/peers.ts";
import type { Client } from "../../features/handoff/succession.ts";
import type { Task } from "./task.ts";

export function takePackages(ctx: Context, peerFolder: string, client: Client): Task[] {
  const folders = listFolder(peerFolder)
    .filter((name) => name.startsWith("handoff-pending-"))
    .flatMap((name) => {
      const folder = parseHeader(readText(join(peerFolder, name)) ?? "")?.folder;
      return folder !== undefined && packageFileName(folder) === name && existsSync(folder) ? [folder] : [];
    });
  if (folders.length === 0) return [];
  const what = `Take ${plural(folders.length, "waiting handoff package")}`;
  return [{ what, run: () => adoptPeerPackages(ctx, peerFolder, client, folders) }];
}
