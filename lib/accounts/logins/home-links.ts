// The links through which every home shares the default profile's conversations, skills and settings.
import { existsSync, lstatSync, rmdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { leadsTo, makePrivateFolder } from "../../core/files.ts";
import { shellQuote } from "../../core/text.ts";
import type { Account } from "./account.ts";

const FOLDERS = ["projects", "skills", "agents", "commands"];
const FILES = ["settings.json", "CLAUDE.md"];
export const SHARED_NAMES = [...FOLDERS, ...FILES];
// An adopted folder keeps its own skills, but its sessions still need the kit's hooks.
const WHERE_PRESENT = ["keybindings.json", "output-styles", "rules", "skills/overkit", "skills/overkit-commands"];

/** Makes the links that are missing. Nothing is replaced but an empty folder, which the client makes unasked. */
export function linkHome(ctx: Context, account: Account): void {
  const shared = defaultProfile(ctx).dir;
  makePrivateFolder(account.home);
  for (const name of [...FOLDERS, ...FILES, ...WHERE_PRESENT]) {
    const [link, target] = [join(account.home, name), join(shared, name)];
    if (FOLDERS.includes(name) && !existsSync(target)) makePrivateFolder(target);
    if (WHERE_PRESENT.includes(name) && !existsSync(target)) continue;
    const stats = lstatSync(link, { throwIfNoEntry: false });
    if (stats && !(FOLDERS.includes(name) && stats.isDirectory() && !leadsTo(target, link))) continue;
    try {
      if (stats) rmdirSync(link);
      symlinkSync(target, link);
    } catch (error) {
      // The folder is in use, or another launch has just made the link.
      if (!["ENOTEMPTY", "EEXIST", "ENOENT", "ENOTDIR"].includes(errorCode(error))) throw error;
    }
  }
}

/** A sentence for each file or folder that stands where the kit made a link, as an editor's save can leave it. */
export function brokenLinks(ctx: Context, account: Account): string[] {
  if (account.adopted) return [];
  return SHARED_NAMES.flatMap((name) => {
    const [link, target] = [join(account.home, name), join(defaultProfile(ctx).dir, name)];
    if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() !== false) return [];
    const fix = `To share it again, move what you need into ${shellQuote(target)} and delete it.`;
    return [`${shellQuote(link)} is no longer a link, and was kept as it is. ${fix}`];
  });
}
