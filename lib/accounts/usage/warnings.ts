// What a person should hear after switching by hand.

import { isSameLimit } from "../../clients/claude/limits.ts";
import { activeLoginOverrides, settingsLoginOverrides } from "../../clients/claude/login-override.ts";
import { callerProfile, defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import { userSessions } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { inThousands, oneLine, plural } from "../../core/text.ts";
import { formatDuration, formatUpcoming } from "../../core/time.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { type Account, accountHandle, accountName, loginEndsSoon, reloginCommand } from "../logins/account.ts";
import { accountOfProfile, type Roster } from "../logins/roster.ts";
import { deadLoginError } from "../logins/switch.ts";
import { readContextFill } from "./context-fill.ts";
import { readUsage } from "./record.ts";
import { capsOf, isUnmetered, windowLabel } from "./usage.ts";

const NOTABLE_TOKENS = 100_000;

/** What stands in the way of working on this account, or costs money there. */
export function accountWarnings(ctx: Context, account: Account): string[] {
  const [usage, now] = [readUsage(ctx, account.id), ctx.now()];
  const name = accountName(account);
  const until = (at: number | undefined): string =>
    at === undefined
      ? `. Once that is fixed: cswap unblock ${accountHandle(account)}`
      : ` until ${formatUpcoming(at, now)}.`;
  const caps = capsOf(usage, { now, model: "all" });
  // A window that is full and has also refused a request is named once.
  const full = caps.filter((cap) => !isUnmetered(cap) && cap === caps.find((other) => isSameLimit(cap, other)));
  const refusals = caps.filter(isUnmetered);
  const dead = deadLoginError(account, now);
  const loginLeft = formatDuration((account.login.endsAt ?? 0) - now);
  return [
    dead && describeError(dead),
    ...full.map(
      (window) => `${name} is at its ${windowLabel(window)} limit${window.until ? until(window.until) : "."}`,
    ),
    ...refusals.map(
      (block) => `${name} is ${block.kind === "credits" ? "out of credits" : "refused"}${until(block.until)}`,
    ),
    full[0] && usage.extra?.enabled && "Extra usage is on, so work past a limit is billed.",
    account.kind === "apiKey" && `${name} is an API key, billed by the token.`,
    loginEndsSoon(account, now) && `The login of ${name} ends in ${loginLeft}. Run: ${reloginCommand(account)}`,
  ].filter((warning) => typeof warning === "string");
}

/** What a switch does to the sessions that are open on the default profile. */
export function sessionWarnings(ctx: Context, target: Account): string[] {
  const sessions = userSessions(ctx, defaultProfile(ctx));
  if (sessions.length === 0) return [];
  const open = plural(sessions.length, "open session");
  if (target.kind === "apiKey") {
    return [`Claude Code reads an API key only as it starts, so ${open} will need a restart: claude --continue`];
  }
  const when = usesKeychain(ctx) ? "within about 30 seconds" : "with the next request";
  const remote = sessions.filter(({ bridgeSessionId }) => bridgeSessionId).length;
  const warnings = [
    `${open} will move to ${accountName(target)} ${when}.`,
    ...(remote > 0 ? [`Remote Control will drop in ${plural(remote, "session")}.`] : []),
  ];
  // The prompt cache belongs to an organization, so the new account is sent each conversation whole.
  const tokens = sessions
    .map(({ sessionId }) => readContextFill(ctx, sessionId))
    .reduce((sum, fill) => sum + (fill?.accountId === target.id ? 0 : (fill?.tokens ?? 0)), 0);
  if (tokens < NOTABLE_TOKENS) return warnings;
  const advice = `To carry on from a summary instead, type: /swap ${accountHandle(target)} handoff`;
  return [...warnings, `The move resends ${inThousands(tokens)} tokens of context, uncached. ${advice}`];
}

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
