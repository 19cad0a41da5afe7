// Makes an account's home a place where a pinned session feels like any other.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { identityOf, readGlobalConfig, updateGlobalConfig, withIdentity } from "../../clients/claude/global-config.ts";
import { withMirrored, withOnboardingDone, withPluginFolder } from "../../clients/claude/mirror.ts";
import { defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { requireRoomForLogin } from "../../core/disk-space.ts";
import type { JsonObject } from "../../core/json.ts";
import { SECOND } from "../../core/time.ts";
import { needsRenewal } from "../usage/schedule.ts";
import { type Account, accountId, homeOf } from "./account.ts";
import { brokenLinks, linkHome } from "./home-links.ts";
import { reconcile } from "./reconcile.ts";
import { readIdentity } from "./roster.ts";

const RENEWAL_WAIT_MS = 20 * SECOND;

/**
 * The account's home, ready for a client to start in: pass it to `clientEnvironment`.
 * When nothing has changed it takes no lock and writes nothing.
 */
export async function readyHome(ctx: Context, account: Account): Promise<Profile> {
  const { live } = await reconcile(ctx);
  await furnishHome(ctx, account);
  if (live?.id !== account.id && needsRenewal(account, ctx.now())) requireRoomForLogin(account.home);
  if (live?.id === account.id && needsRenewal(live, ctx.now())) {
    // The live account's home has only a loan, which a client there cannot renew. A probe renews it at its source.
    const { refreshUsage } = await import("../usage/refresh.ts");
    await refreshUsage(ctx, [live], { maxAge: 0, waitMs: RENEWAL_WAIT_MS });
  }
  return homeOf(account);
}

/** The links and the config alone, with no client started. */
export async function furnishHome(ctx: Context, account: Account): Promise<void> {
  linkHome(ctx, account);
  for (const problem of brokenLinks(ctx, account)) await ctx.notice(problem);
  const home = homeOf(account);
  const config = readGlobalConfig(home);
  if (Bun.deepEquals(config, furnished(ctx, account, config))) return;
  const { exclusively } = await import("./exclusive.ts");
  const { settleExclusively } = await import("./settle.ts");
  await exclusively(ctx, async (lock) => {
    // After a /login in this home, its config may be all that says whose the new login is.
    if (!lock([home]) || !(await settleExclusively(ctx, lock))) return undefined;
    updateGlobalConfig(home, (current) => furnished(ctx, account, current));
    return true;
  });
}

function furnished(ctx: Context, account: Account, config: JsonObject): JsonObject {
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
