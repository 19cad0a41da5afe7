import { activeLoginOverrides, settingsLoginOverrides } from "../../clients/claude/login-override.ts";
import { callerProfile, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { oneLine } from "../../core/text.ts";
import { accountName } from "./account.ts";
import { accountOfProfile, type Roster } from "./roster.ts";

/** Why `claude`, typed in this shell, would not run on the live account. */
export function shellWarnings(ctx: Context, roster: Roster): string[] {
  const warnings = activeLoginOverrides(ctx).map(
    (name) => `${name} is set, and Claude Code uses it instead of the live login. To stop that: unset ${name}`,
  );
  const profile = callerProfile(ctx);
  warnings.push(...settingsWarnings(profile));
  if (profile.isDefault) return warnings;
  const pinned = accountOfProfile(roster, profile);
  const place = pinned ? accountName(pinned) : oneLine(profile.dir);
  return [...warnings, `CLAUDE_CONFIG_DIR pins this shell to ${place}, whichever account is live.`];
}

export function settingsWarnings(profile: Profile): string[] {
  return settingsLoginOverrides(profile).map(
    (key) => `Your settings.json has ${key}, and Claude Code uses it instead of the account's login.`,
  );
}
