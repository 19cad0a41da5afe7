// What has to hold before a client starts.
import { cpSync, existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Account, homeOf } from "../../accounts/logins/account.ts";
import { allProfiles, readRoster } from "../../accounts/logins/roster.ts";
import { headlessLoginOverrides } from "../../clients/claude/login-override.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { shownPath } from "../../core/text.ts";
import { ALLOW_SETTINGS_KEY } from "./settings.ts";

/** Why a run in this folder would not be paid for by the account, unless the user has agreed to that. */
export function settingsObstacle(ctx: Context, account: Account, cwd: string): string | undefined {
  const [found] = headlessLoginOverrides(homeOf(account), cwd);
  if (!found || readSetting(ctx, ALLOW_SETTINGS_KEY)) return undefined;
  const file = shownPath(ctx, realpathSync(found.path));
  const fix = `Remove it, or run: overkit config set ${ALLOW_SETTINGS_KEY.key} true`;
  return `${found.key} in ${file} outranks the account's login, and may bill by the token. ${fix}`;
}

export function newestTranscript(ctx: Context, sessionId: string): string | undefined {
  return allProfiles(ctx, readRoster(ctx))
    .flatMap((profile) => findTranscript(profile, sessionId) ?? [])
    .sort((one, other) => statSync(other).size - statSync(one).size)[0];
}

/** Whether the conversation exists. An adopted home with its own `projects` is given a copy of its newest state. */
export function bringConversation(ctx: Context, account: Account, sessionId: string): boolean {
  const newest = newestTranscript(ctx, sessionId);
  if (!newest) return false;
  const own = findTranscript(homeOf(account), sessionId);
  if (own && statSync(own).size >= statSync(newest).size) return true;
  const target = own ?? join(account.home, "projects", basename(dirname(newest)), basename(newest));
  cpSync(newest, target);
  const sidecar = (transcript: string): string => transcript.replace(/\.jsonl$/, "");
  if (existsSync(sidecar(newest))) cpSync(sidecar(newest), sidecar(target), { recursive: true });
  return true;
}
