// Where Claude Code 2.1.358 keeps one login and its settings.

import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import { leadsTo } from "../../core/files.ts";
import { usesKeychain } from "../../os/keychain.ts";

/** A config folder. */
export type Profile = {
  dir: string;
  isDefault: boolean;
  /** The default folder, named by CLAUDE_CONFIG_DIR. The login is the same, but .claude.json is then inside the folder. */
  isNamed?: boolean;
};

/** The profile that a switch changes. */
export function defaultProfile(ctx: Context): Profile {
  const exported = ctx.paths.place?.claudeFolder;
  if (exported) return { dir: exported, isDefault: true, isNamed: true };
  const dir = join(ctx.paths.home, ".claude");
  // With a keychain, any value of the variable selects an item of its own, and so another login.
  const isNamed = !usesKeychain(ctx) && namesFolder(ctx, dir);
  return { dir, isDefault: true, ...(isNamed && { isNamed }) };
}

/** The default profile as the other kind of shell sees it, if a client has ever run that way. */
export function twinOf(ctx: Context, profile: Profile): Profile | undefined {
  if (!profile.isDefault || usesKeychain(ctx) || ctx.paths.place?.claudeFolder) return undefined;
  const twin = { ...profile, isNamed: !profile.isNamed };
  const path = globalConfigPath(twin);
  return existsSync(path) && path !== globalConfigPath(profile) ? twin : undefined;
}

/** The default profile at its new path, if the user has moved its folder, plugin and all, and set the variable to match. */
export function movedDefault(ctx: Context): Profile | undefined {
  const named = ctx.env.CLAUDE_CONFIG_DIR;
  const [from, dir] = [defaultProfile(ctx).dir, named || join(ctx.paths.home, ".claude")];
  if (dir === from || existsSync(from) || !isAbsolute(dir) || !existsSync(`${dir}/skills/overkit`)) return undefined;
  return { dir, isDefault: true, isNamed: Boolean(named) };
}

export function profileAt(dir: string): Profile {
  return { dir, isDefault: false };
}

/** The profile of the session or shell that started this process. */
export function callerProfile(ctx: Context): Profile {
  const shared = defaultProfile(ctx);
  const named = ctx.env.CLAUDE_CONFIG_DIR;
  return named && !(shared.isNamed && namesFolder(ctx, shared.dir)) ? profileAt(named) : shared;
}

function namesFolder(ctx: Context, dir: string): boolean {
  const named = ctx.env.CLAUDE_CONFIG_DIR;
  if (!named || named === dir) return named === dir;
  return !usesKeychain(ctx) && (resolve(named) === resolve(dir) || leadsTo(named, dir));
}

/** The folder however it was typed. A keychain item goes by `dir` itself, slashes and all. */
export function folderOf(profile: Profile): string {
  return profile.dir.replace(/\/+$/, "");
}

export function credentialsPath(profile: Profile): string {
  return `${profile.dir}/.credentials.json`;
}

export function globalConfigPath(profile: Profile): string {
  const legacy = `${profile.dir}/.config.json`;
  if (existsSync(legacy)) return legacy;
  return profile.isDefault && !profile.isNamed ? `${profile.dir}.json` : `${profile.dir}/.claude.json`;
}
