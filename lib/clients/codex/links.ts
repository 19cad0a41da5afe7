// What the accounts share with the primary home. It is an allowlist because other entries carry the login: with
// app-server-control linked, one account's sessions run on another's.
import { existsSync, lstatSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { listFolder, makePrivateFolder } from "../../core/files.ts";
import { type CodexAccount, PRIMARY, primaryAccount } from "./homes.ts";

// Codex skips a linked skill or role file, so those are linked by the folder.
const SHARED = ["config.toml", "hooks.json", "AGENTS.md", "skills", "agents", "prompts", "hooks", "rules"];

/** Makes the links that are missing. Nothing is replaced but a folder that holds only what Codex puts there unasked. */
export function linkCodexHome(ctx: Context, account: CodexAccount): void {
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
export function removeDeadLinks(account: CodexAccount): void {
  if (account.name === PRIMARY) return;
  for (const link of SHARED.map((name) => join(account.home, name))) {
    if (!existsSync(link) && lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(link);
  }
}

/** The account's own files and folders that stand where a link would be, and so hide the shared ones. */
export function unsharedPaths(account: CodexAccount): string[] {
  if (account.name === PRIMARY) return [];
  return SHARED.map((name) => join(account.home, name)).filter(
    (path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === false,
  );
}
