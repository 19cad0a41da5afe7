// Each Codex account is a CODEX_HOME of its own. The layout under ~/.codex-accounts is overcodex's.

import { existsSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import { isDirectory, listFolder, makePrivateFolder, readText, unlessMissing, writeAtomic } from "../../core/files.ts";
import {
  type FolderLayout,
  linkShared,
  mergeShared,
  mergesCleanly,
  type Sharing,
  targetOf,
  unsharedNames,
} from "../../core/shared-folder.ts";

/** An account's CODEX_HOME, and the name by which the user knows it. */
export type CodexHome = { name: string; home: string };

export const PRIMARY = "primary";

export function accountsFolder(ctx: Context): string {
  return join(ctx.paths.home, ".codex-accounts");
}

/** The user's own home, whose settings the other accounts share. */
export function primaryAccount(ctx: Context): CodexHome {
  const given = givenHome(ctx);
  const isOwn = given !== undefined && dirname(given) !== accountsFolder(ctx);
  return { name: PRIMARY, home: isOwn ? given : join(ctx.paths.home, ".codex") };
}

/** The primary account, if Codex has ever run there, and then the others by name. */
export function codexHomes(ctx: Context): CodexHome[] {
  const others = listFolder(accountsFolder(ctx))
    .filter((name) => !name.startsWith(".") && name !== PRIMARY)
    .sort()
    .map((name) => ({ name, home: join(accountsFolder(ctx), name) }));
  return [primaryAccount(ctx), ...others].filter(({ home }) => isDirectory(home));
}

/** The account that the marker names in any letter case, or the marker's text if there is no such account. */
export function activeName(ctx: Context, accounts?: CodexHome[]): string {
  const marked = readText(markerPath(ctx))?.trim();
  if (!marked) return PRIMARY;
  const names = [PRIMARY, ...(accounts ?? codexHomes(ctx)).map(({ name }) => name)];
  if (names.includes(marked)) return marked;
  return names.find((name) => name.toLowerCase() === marked.toLowerCase()) ?? marked;
}

export function setActiveName(ctx: Context, name: string): void {
  if (name === PRIMARY) rmSync(markerPath(ctx), { force: true });
  else writeAtomic(markerPath(ctx), `${name}\n`);
}

/** The account of the Codex that started this process, or that CODEX_HOME names. */
export function callerAccount(ctx: Context): CodexHome {
  const given = givenHome(ctx);
  return (given && codexHomes(ctx).find(({ home }) => home === given)) || primaryAccount(ctx);
}

/** Overkit never opens this file. It is absent when Codex keeps the login in the keyring. */
export function loginFile({ home }: CodexHome): string {
  return join(home, "auth.json");
}

/** The file that Codex reads instead of this home's AGENTS.md, unless it is the primary home's, seen through a link. */
export function instructionsOverride({ name, home }: CodexHome): string | undefined {
  const path = join(home, "AGENTS.override.md");
  const isSharedOne = name !== PRIMARY && targetOf(path) !== undefined;
  return existsSync(path) && !isSharedOne ? path : undefined;
}

function givenHome(ctx: Context): string | undefined {
  if (!ctx.env.CODEX_HOME) return undefined;
  const given = resolve(ctx.cwd, ctx.env.CODEX_HOME);
  const folder = accountsFolder(ctx);
  // An account's home spelt with its links resolved would otherwise be taken for the primary one.
  const isAccount = dirname(given) === folder || dirname(given) === unlessMissing(() => realpathSync(folder));
  return isAccount ? join(folder, basename(given)) : given;
}

function markerPath(ctx: Context): string {
  return join(accountsFolder(ctx), ".active");
}

/** What Codex 0.177.4 keeps in a home, and which of it belongs to one account. */
const CODEX_LAYOUT: FolderLayout = {
  private: [
    // The login, and the logins to MCP servers. Hidden files other than the user's .env are Codex's own records.
    /^auth\b|^(secrets|mcp-oauth-locks|installation_id)$|^\.(?!env$)/,
    // Copies of a login, which users make to change account by hand.
    /(^|[-_.])auth([-_.\d].*)?\.json|credentials/i,
    // The daemon holds a login. With its socket shared, one account's sessions run on another's.
    /^app-server\b|^(packages|ipc)$/,
    // Conversations, and what is made from them. A rollout does not say which account's limits it reports.
    /^(sessions|archived_sessions|thread-writer-locks|memories|(history|session_index)\.jsonl)$/,
    // Databases are of this account's conversations, and their journals cannot be linked in advance.
    /\.(sqlite|db)(-|$)|^sqlite$/,
    // The server's answers to this account, such as its models and its workspace's rules.
    /(^|[-_])cache(\.json)?$|^version\.json$/,
    // The files of running processes, and the handoffs that overcodex left for this account.
    /^(tmp|log|shell_snapshots|overcodex)$|-locks$/,
  ],
  folders: [],
  files: [],
  settings: /^(config\.toml|hooks\.json|AGENTS(\.override)?\.md|rules|\.env)$/,
};

// Codex skips a linked skill or role file, so it matters that whole folders are linked.
export function codexSharing(ctx: Context, account: CodexHome): Sharing {
  return { own: account.home, shared: primaryAccount(ctx).home, layout: CODEX_LAYOUT };
}

/** Gives the account the primary home's set-up, and shares whatever of its own merges cleanly. */
export async function linkCodexHome(ctx: Context, account: CodexHome): Promise<void> {
  if (account.name === PRIMARY) return;
  const sharing = codexSharing(ctx, account);
  const config = join(sharing.shared, "config.toml");
  makePrivateFolder(sharing.shared);
  // Codex would otherwise start a config of this account's own.
  if (!existsSync(config)) writeFileSync(config, "", { flag: "a", mode: 0o600 });
  linkShared(sharing);
  // CODEX_HOME can name another primary home for one command, and the account's files must not move there.
  if (![undefined, config].includes(targetOf(join(account.home, "config.toml")))) return;
  // Codex unpacks its built-in skills again when they are missing, and those of two versions would not merge.
  const builtIn = "skills/.system";
  const hasOwnSkills = unsharedNames(sharing).includes("skills") && !targetOf(join(account.home, "skills"));
  if (hasOwnSkills && existsSync(join(sharing.shared, builtIn)))
    rmSync(join(account.home, builtIn), { recursive: true, force: true });
  await mergeShared(ctx, sharing);
}

/** The names of the account's own files and folders that only the user can decide to share. */
export function unsharedCodexNames(ctx: Context, account: CodexHome): string[] {
  const sharing = codexSharing(ctx, account);
  return unsharedNames(sharing).filter((name) => !targetOf(join(account.home, name)) && !mergesCleanly(sharing, name));
}
