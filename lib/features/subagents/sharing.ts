// Whether homes share the default profile's conversations, memories, skills, settings and plugins.
import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { prepareHome, SHARED_NAMES } from "../../accounts/logins/home.ts";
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
import { errorCode, KitError } from "../../core/errors.ts";
import {
  followLinks,
  isDirectory,
  leadsTo,
  listFolder,
  makePrivateFolder,
  readText,
  realPath,
} from "../../core/files.ts";
import { shellQuote, shownPath } from "../../core/text.ts";
import type { Problem } from "../../services/installer/part.ts";

const FIX = "Run: ccherd doctor --fix";

/** What a home has of its own. A link that is merely missing is made when the home is next used. */
export function unsharedFiles(ctx: Context, account: Account): Problem[] {
  return [...SHARED_NAMES.flatMap((name) => unshared(ctx, account, name) ?? []), ...ownPlugins(ctx, account)];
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

function unshared(ctx: Context, account: Account, name: string): Problem | undefined {
  const [own, shared] = [join(account.home, name), join(defaultProfile(ctx).dir, name)];
  if (!isPresent(own) || leadsTo(own, shared) || followLinks(own) === shared) return undefined;
  const problem = `${accountName(account)} has its own ${shownPath(ctx, own)}, not the shared one.`;
  // Sharing a settings file with a key would bill every account to that key, and dropping it would change who pays here.
  const [key] = name === "settings.json" ? settingsLoginOverrides(homeOf(account)) : [];
  if (key) return { problem, fix: `Remove ${key} from it first.` };
  return {
    problem,
    fix: FIX,
    async repair() {
      requireIdle(account);
      const backup = mergeAndLink(own, shared, ctx.now());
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
    const commands = steps.filter(Boolean).map((step) => `env -u CLAUDE_CONFIG_DIR claude plugin ${step}`);
    return [{ problem, fix: `First run: ${commands.join(" && ")}` }];
  }
  const repair = async (): Promise<void> => {
    requireIdle(account);
    await ctx.notice(`The plugins of ${accountName(account)} are kept in ${shownPath(ctx, setAside(own, ctx.now()))}.`);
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

/** Moves to `shared` what only `own` has, then makes `own` a link. Returns the backup of the files that differ, if any. */
function mergeAndLink(own: string, shared: string, now: number): string | undefined {
  // What a link leads to may be in use elsewhere, so it is copied and left in place.
  if (!lstatSync(own).isSymbolicLink()) merge(own, shared);
  else if (existsSync(own)) cpSync(realpathSync(own), realPath(shared), { recursive: true, force: false });
  const backup = isPresent(own) ? setAside(own, now) : undefined;
  symlinkSync(shared, own);
  return backup;
}

function setAside(path: string, now: number): string {
  const backup = `${path}.ccherd-backup-${now}`;
  renameSync(path, backup);
  return backup;
}

function merge(own: string, shared: string): void {
  const stats = lstatSync(own);
  if (!isPresent(shared)) move(own, shared);
  else if (stats.isSymbolicLink()) {
    if (!leadsTo(own, shared)) return;
    // The shared name may itself be a link that goes through this one.
    const target = realpathSync(own);
    rmSync(own);
    if (existsSync(shared)) return;
    rmSync(shared);
    symlinkSync(target, shared);
  } else if (leadsTo(shared, own)) {
    // The shared name is a link to this very file, which has to take its place.
    rmSync(shared);
    move(own, shared);
  } else if (stats.isDirectory() && isDirectory(shared)) {
    for (const name of listFolder(own)) merge(join(own, name), join(shared, name));
    if (listFolder(own).length === 0) rmdirSync(own);
  } else if (stats.isFile() && statSync(shared, { throwIfNoEntry: false })?.isFile()) {
    if (stats.size === statSync(shared).size && readFileSync(own).equals(readFileSync(shared))) rmSync(own);
    else if (basename(own) === "MEMORY.md") addMissingLines(own, shared);
  }
}

function move(own: string, shared: string): void {
  makePrivateFolder(dirname(shared));
  try {
    // A relative link would lead elsewhere from its new place.
    if (lstatSync(own).isSymbolicLink() && existsSync(own)) symlinkSync(realpathSync(own), shared);
    else renameSync(own, shared);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    cpSync(own, shared, { recursive: true, preserveTimestamps: true });
  }
  rmSync(own, { recursive: true, force: true });
}

// MEMORY.md is the index of a project's memories: without its lines, the merged files would never be read.
function addMissingLines(own: string, shared: string): void {
  const text = readText(shared) ?? "";
  const known = new Set(text.split(/\r?\n/));
  const missing = (readText(own) ?? "").split(/\r?\n/).filter((line) => line.trim() && !known.has(line));
  if (missing.length > 0) appendFileSync(shared, `${/(^|\n)$/.test(text) ? "" : "\n"}${missing.join("\n")}\n`);
}

function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
