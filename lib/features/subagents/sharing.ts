// Whether homes share the default profile's conversations, memories, skills, settings and plugins.

import { existsSync, lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { prepareHome, sharingOf } from "../../accounts/logins/home.ts";
import { inDefaultProfile } from "../../clients/claude/client.ts";
import { settingsLoginOverrides } from "../../clients/claude/login-override.ts";
import {
  installedPlugins,
  marketplaceOf,
  misnamingRegistries,
  renameInRegistries,
} from "../../clients/claude/plugin-registry.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { liveSessions } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { leadsTo } from "../../core/files.ts";
import { forceShared, mergesCleanly, moveToBackup, unsharedNames } from "../../core/shared-folder.ts";
import { shellQuote, shownPath } from "../../core/text.ts";
import type { Problem } from "../../services/installer/part.ts";

const FIX = "Run: ccherd doctor --fix";

/** What a home has of its own. In a home of overkit's, whatever merges cleanly is shared when it is next used. */
export function unsharedFiles(ctx: Context, account: Account): Problem[] {
  const sharing = sharingOf(ctx, account);
  const names = unsharedNames(sharing).filter((name) => account.adopted || !mergesCleanly(sharing, name));
  return [...names.map((name) => unshared(ctx, account, name)), ...ownPlugins(ctx, account)];
}

/** The client compares plugin paths as text, so a second name for the plugins folder breaks their updates. */
export function misnamedPlugins(ctx: Context, accounts: Account[]): Problem[] {
  const shared = sharedPlugins(ctx);
  const rename = (): void => renameInRegistries(shared);
  const registries = misnamingRegistries(shared).map((path) => ({
    problem: `${shownPath(ctx, path)} names plugins by another account's path, which breaks their updates.`,
    fix: FIX,
    repair: rename,
  }));
  const links = accounts.flatMap((account): Problem[] => {
    const own = join(account.home, "plugins");
    if (!leadsTo(own, shared) || !lstatSync(own).isSymbolicLink()) return [];
    const repair = async (): Promise<void> => {
      requireIdle(account);
      rmSync(own);
      await prepareHome(ctx, account);
    };
    return [{ problem: `${shownPath(ctx, own)} is a link, which breaks plugin updates.`, fix: FIX, repair }];
  });
  return [...registries, ...links];
}

function unshared(ctx: Context, account: Account, name: string): Problem {
  const problem = `${accountName(account)} has its own ${shownPath(ctx, join(account.home, name))}, not the shared one.`;
  // Sharing a settings file with a key would bill every account to that key, and dropping it would change who pays here.
  const [key] = name === "settings.json" ? settingsLoginOverrides(homeOf(account)) : [];
  if (key) return { problem, fix: `Remove ${key} from it first.` };
  return {
    problem,
    fix: FIX,
    async repair() {
      requireIdle(account);
      const backup = await forceShared(ctx, sharingOf(ctx, account), name);
      if (backup) await ctx.notice(`What differed from the shared ${name} is kept in ${shownPath(ctx, backup)}.`);
    },
  };
}

function ownPlugins(ctx: Context, account: Account): Problem[] {
  const [own, shared] = [join(account.home, "plugins"), sharedPlugins(ctx)];
  if (!account.adopted || !existsSync(own) || leadsTo(own, shared)) return [];
  const problem = `${accountName(account)} has its own ${shownPath(ctx, own)}, not the shared one.`;
  const [missing] = Object.keys(installedPlugins(own)).filter((plugin) => !installedPlugins(shared)[plugin]);
  if (missing) {
    const marketplace = !marketplaceOf(shared, missing) && marketplaceOf(own, missing);
    const steps = [marketplace && `marketplace add ${shellQuote(marketplace)}`, `install ${shellQuote(missing)}`];
    const commands = steps.filter(Boolean).map((step) => `${inDefaultProfile(ctx)} claude plugin ${step}`);
    return [{ problem, fix: `First run: ${commands.join(" && ")}` }];
  }
  const repair = async (): Promise<void> => {
    requireIdle(account);
    await ctx.notice(
      `The plugins of ${accountName(account)} are kept in ${shownPath(ctx, moveToBackup(own, ctx.now()))}.`,
    );
    await prepareHome(ctx, account);
  };
  return [{ problem, fix: FIX, repair }];
}

function sharedPlugins(ctx: Context): string {
  return join(defaultProfile(ctx).dir, "plugins");
}

function requireIdle(account: Account): void {
  if (liveSessions(homeOf(account)).length === 0) return;
  throw new KitError("LockError", `A session is using the files of ${accountName(account)}.`, "End it and try again.");
}
