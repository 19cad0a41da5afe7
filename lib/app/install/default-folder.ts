// Which folder is Claude Code's default profile: ~/.claude, or the one that the user exports as CLAUDE_CONFIG_DIR.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { relinkHome } from "../../accounts/logins/home.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { callerProfile, defaultProfile, folderOf } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { leadsTo } from "../../core/files.ts";
import { currentPlace, savePlace } from "../../core/place.ts";
import { shownPath } from "../../core/text.ts";

/**
 * The context in which the exported folder is the default profile, if it should become that. An account's home only
 * pins its shell, and the default stays where it is while an account is live there.
 */
export function withExportedFolder(ctx: Context): Context | undefined {
  const profile = callerProfile(ctx);
  if (profile.isDefault || !isAbsolute(profile.dir)) return undefined;
  const { accounts = [], live } = existsSync(ctx.paths.data) ? readRoster(ctx) : {};
  if (live || accounts.some(({ home }) => home === folderOf(profile) || leadsTo(home, profile.dir))) return undefined;
  return { ...ctx, paths: { ...ctx.paths, place: { ...currentPlace(ctx), claudeFolder: profile.dir } } };
}

/** Records the choice, for hooks, scheduled jobs and pinned sessions, which do not see the variable. */
export async function keepExportedFolder(before: Context, after: Context): Promise<void> {
  const [from, to] = [defaultProfile(before).dir, folderOf(defaultProfile(after))];
  for (const account of readRoster(after).accounts) relinkHome(account, [[from, to]]);
  savePlace(before, currentPlace(after));
  await after.print(`CLAUDE_CONFIG_DIR names ${shownPath(after, to)}, so that is where switches happen.`);
}
