// Gives an account's home the default profile's whole set-up, for its pinned sessions.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { identityOf, readGlobalConfig, updateGlobalConfig, withIdentity } from "../../clients/claude/global-config.ts";
import { CLAUDE_LAYOUT, withMirrored, withOnboardingDone, withPluginFolder } from "../../clients/claude/mirror.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { liveSessions } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { isDirectory, isWritable, listFolder } from "../../core/files.ts";
import type { JsonObject } from "../../core/json.ts";
import { type Moves, rebaseJson } from "../../core/place.ts";
import {
  link,
  linkShared,
  mergeShared,
  repointLinks,
  type Sharing,
  targetOf,
  unsharedNames,
} from "../../core/shared-folder.ts";
import { shellQuote } from "../../core/text.ts";
import { type Account, accountId, homeOf } from "./account.ts";
import { exclusively } from "./exclusive.ts";
import { readIdentity } from "./roster.ts";
import { settleExclusively } from "./settle.ts";

/** Brings the home's links and config up to date. It starts no client. */
export async function prepareHome(ctx: Context, account: Account): Promise<void> {
  await shareSetUp(ctx, account);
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

export function sharingOf(ctx: Context, account: Account): Sharing {
  return { own: account.home, shared: defaultProfile(ctx).dir, layout: CLAUDE_LAYOUT };
}

// An adopted folder keeps its own skills, but its sessions still need overkit's hooks.
const PLUGIN_LINKS = ["skills/overkit", "skills/overkit-commands"];

async function shareSetUp(ctx: Context, account: Account): Promise<void> {
  const sharing = sharingOf(ctx, account);
  const { own, shared } = sharing;
  linkShared(sharing);
  const unshared = unsharedNames(sharing);
  // An adopted folder is the user's. Only its empty folders, which the client makes unasked, give way to links.
  const isEmpty = (name: string): boolean => isDirectory(join(own, name)) && listFolder(join(own, name)).length === 0;
  const names = account.adopted ? unshared.filter(isEmpty) : unshared;
  if (names.length > 0 && liveSessions(homeOf(account)).length === 0)
    await quietly(ctx, "shared files", () => mergeShared(ctx, sharing, names));
  for (const name of PLUGIN_LINKS) {
    if (existsSync(join(shared, name)) && isWritable(join(own, name))) link(join(own, name), join(shared, name));
  }
  if (account.adopted) return;
  // An editor's save can put a plain file in the place of a link.
  for (const name of unsharedNames(sharing).filter((one) => CLAUDE_LAYOUT.settings.test(one))) {
    const fix = "To share it again, run: overkit doctor --fix";
    await ctx.notice(`${shellQuote(join(own, name))} is no longer a link, and was kept as it is. ${fix}`);
  }
}

/** Follows the default profile to its new path. No client can have run in the home since, so this takes no lock. */
export function relinkHome(account: Account, moves: Moves): void {
  repointLinks(account.home, moves);
  const skills = join(account.home, "skills");
  if (targetOf(skills) === undefined) repointLinks(skills, moves);
  // A config that cannot be read is reported when the home is next used.
  const { env } = unlessItFails(() => readGlobalConfig(homeOf(account))) ?? {};
  if (!env) return;
  updateGlobalConfig(homeOf(account), (config) => ({
    ...config,
    env: JSON.parse(rebaseJson(JSON.stringify(env), moves)),
  }));
}
