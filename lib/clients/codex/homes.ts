// Each Codex account is a CODEX_HOME of its own. The layout under ~/.codex-accounts is overcodex's.
import { existsSync, lstatSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { isDirectory, listFolder, makePrivateFolder, readText, unlessMissing, writeAtomic } from "../../core/files.ts";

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

/** The file that Codex reads instead of this home's AGENTS.md, if there is one. */
export function instructionsOverride({ home }: CodexHome): string | undefined {
  const path = join(home, "AGENTS.override.md");
  return existsSync(path) ? path : undefined;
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

// What the accounts share with the primary home. It is an allowlist because other entries carry the login: with
// app-server-control linked, one account's sessions run on another's.

// Codex skips a linked skill or role file, so those are linked by the folder.
const SHARED = ["config.toml", "hooks.json", "AGENTS.md", "skills", "agents", "prompts", "hooks", "rules"];

/** Makes the links that are missing. Nothing is replaced but a folder that holds only what Codex puts there unasked. */
export function linkCodexHome(ctx: Context, account: CodexHome): void {
  if (account.name === PRIMARY) return;
  const shared = primaryAccount(ctx).home;
  makePrivateFolder(shared);
  // Codex would otherwise start a config of this account's own, which no link could replace.
  if (!existsSync(join(shared, "config.toml")))
    writeFileSync(join(shared, "config.toml"), "", { flag: "a", mode: 0o600 });
  for (const name of SHARED.filter((entry) => existsSync(join(shared, entry)))) {
    const link = join(account.home, name);
    const stats = lstatSync(link, { throwIfNoEntry: false });
    if (stats && !(stats.isDirectory() && listFolder(link).every((entry) => entry === ".system"))) continue;
    try {
      if (stats) rmSync(link, { recursive: true, force: true });
      symlinkSync(join(shared, name), link);
    } catch (error) {
      // Another launch has just made it.
      if (errorCode(error) !== "EEXIST") throw error;
    }
  }
}

/** Removes the links whose target has gone. Codex cannot make its own file or folder in the place of one. */
export function removeDeadLinks(account: CodexHome): void {
  if (account.name === PRIMARY) return;
  for (const link of SHARED.map((name) => join(account.home, name))) {
    if (!existsSync(link) && lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(link);
  }
}

/** The account's own files and folders that stand where a link would be, and so hide the shared ones. */
export function unsharedPaths(account: CodexHome): string[] {
  if (account.name === PRIMARY) return [];
  return SHARED.map((name) => join(account.home, name)).filter(
    (path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === false,
  );
}
