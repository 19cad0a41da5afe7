// Gives an account's home the default profile's settings, skills and conversations, for its pinned sessions.
import { existsSync, lstatSync, rmdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { identityOf, readGlobalConfig, updateGlobalConfig, withIdentity } from "../../clients/claude/global-config.ts";
import { withMirrored, withOnboardingDone, withPluginFolder } from "../../clients/claude/mirror.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { leadsTo, makePrivateFolder } from "../../core/files.ts";
import type { JsonObject } from "../../core/json.ts";
import { shellQuote } from "../../core/text.ts";
import { type Account, accountId, homeOf } from "./account.ts";
import { exclusively } from "./exclusive.ts";
import { readIdentity } from "./roster.ts";
import { settleExclusively } from "./settle.ts";

/** Brings the home's links and config up to date. It starts no client. */
export async function prepareHome(ctx: Context, account: Account): Promise<void> {
  linkHome(ctx, account);
  for (const problem of brokenLinks(ctx, account)) await ctx.notice(problem);
  const home = homeOf(account);
  const config = readGlobalConfig(home);
  if (Bun.deepEquals(config, homeConfig(ctx, account, config))) return;
  await exclusively(ctx, async (lock) => {
    // After a /login in this home, its config may be all that says whose the new login is.
    if (!lock([home]) || !(await settleExclusively(ctx, lock))) return undefined;
    updateGlobalConfig(home, (current) => homeConfig(ctx, account, current));
    return true;
  });
}

function homeConfig(ctx: Context, account: Account, config: JsonObject): JsonObject {
  const shared = defaultProfile(ctx);
  const mirrored = withOnboardingDone(withMirrored(withOwnIdentity(ctx, account, config), readGlobalConfig(shared)));
  const hasOwnPlugins = account.adopted && existsSync(join(account.home, "plugins"));
  return hasOwnPlugins ? mirrored : withPluginFolder(mirrored, join(shared.dir, "plugins"));
}

function withOwnIdentity(ctx: Context, account: Account, config: JsonObject): JsonObject {
  const [known, named] = [readIdentity(ctx, account.id), identityOf(config)];
  if (named && accountId(named) === account.id) return { ...config, oauthAccount: { ...known, ...named } };
  return known || named ? withIdentity(config, known) : config;
}

// The links through which every home shares the default profile's conversations, skills and settings.

const FOLDERS = ["projects", "skills", "agents", "commands"];
const FILES = ["settings.json", "CLAUDE.md"];
export const SHARED_NAMES = [...FOLDERS, ...FILES];
// An adopted folder keeps its own skills, but its sessions still need overkit's hooks.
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

/** A sentence for each file or folder that stands where overkit made a link, as an editor's save can leave it. */
function brokenLinks(ctx: Context, account: Account): string[] {
  if (account.adopted) return [];
  return SHARED_NAMES.flatMap((name) => {
    const [link, target] = [join(account.home, name), join(defaultProfile(ctx).dir, name)];
    if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() !== false) return [];
    const fix = `To share it again, move what you need into ${shellQuote(target)} and delete it.`;
    return [`${shellQuote(link)} is no longer a link, and was kept as it is. ${fix}`];
  });
}
