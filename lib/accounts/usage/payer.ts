// Who pays for a Claude session. Hooks, the statusline, spend and projects all ask here.

import { identityOf, readGlobalConfig } from "../../clients/claude/global-config.ts";
import { callerSetup, overridingPayer } from "../../clients/claude/login-override.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { type Account, accountId } from "../logins/account.ts";
import { accountOfProfile, type Roster, readRoster } from "../logins/roster.ts";
import type { Metered } from "./record.ts";
import { readMetered } from "./record.ts";

export type Payer = {
  /**
   * Where the credential comes from: the default profile, an account's home, a config folder that overkit does not
   * manage, or something that outranks the stored login. A switch reaches only the first.
   */
  source: "live" | "home" | "folder" | "override";
  account?: Account;
  /** What to call a payer that is not a registered account: an email, "API key", "Bedrock". */
  otherName?: string;
};

/** Who pays for the next request of a session, by default the calling one. */
export function whoPays(ctx: Context, roster: Roster, setup = callerSetup(ctx)): Payer {
  const otherName = overridingPayer(ctx, setup);
  if (otherName) return { source: "override", otherName };
  const account = accountOfProfile(roster, setup.profile);
  if (setup.profile.isDefault) return { source: "live", account, otherName: roster.unregisteredEmail };
  if (account) return { source: "home", account };
  const identity = identityOf(readGlobalConfig(setup.profile));
  const signedIn = identity && roster.accounts.find(({ id }) => id === accountId(identity));
  return { source: "folder", account: signedIn, otherName: identity?.emailAddress };
}

/** The payer, if the session runs on the login that overkit keeps for it. Only then do its errors describe that login. */
export function sessionAccount(ctx: Context, roster: Roster): Account | undefined {
  const { source, account } = whoPays(ctx, roster);
  return source === "folder" ? undefined : account;
}

/** Whether the calling session has a config folder of its own, where no swap moves it. */
export function isPinned(ctx: Context): boolean {
  return !callerProfile(ctx).isDefault;
}

/** The session's account with its usage. */
export function readPayer(ctx: Context): Metered | undefined {
  const account = sessionAccount(ctx, readRoster(ctx));
  return account && readMetered(ctx, account);
}
