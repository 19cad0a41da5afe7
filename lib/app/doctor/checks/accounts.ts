// Checks the Claude accounts: their logins, shared files, mapped folders and long-lived tokens.

import {
  type Account,
  accountHandle,
  accountName,
  loginEndsSoon,
  reloginCommand,
} from "../../../accounts/logins/account.ts";
import { copiedDataError } from "../../../accounts/logins/machine.ts";
import { planPlacement } from "../../../accounts/logins/placement.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { setAsideProfiles } from "../../../accounts/logins/spares.ts";
import { type Survey, surveyStores } from "../../../accounts/logins/survey.ts";
import { deadLoginError } from "../../../accounts/logins/switch.ts";
import type { Context } from "../../../core/context.ts";
import { plural } from "../../../core/text.ts";
import { formatUpcoming } from "../../../core/time.ts";
import { misnamedPlugins, unsharedFiles } from "../../../features/subagents/sharing.ts";
import { storedTokens, tokenFindings } from "../../../features/tokens/store.ts";
import type { Diagnosis, Problem } from "../../../services/installer/part.ts";
import { problemFromError } from "../../../services/installer/part.ts";

export async function examineLogins(ctx: Context): Promise<Diagnosis> {
  const { survey, accounts, liveId } = await surveyLogins(ctx);
  const errors = [survey.shared, ...survey.holdings.map(({ home }) => home)].map(({ error }) => error);
  const obstacles = [await copiedDataError(ctx), ...errors].filter(Boolean).map(problemFromError);
  const live = accounts.find(({ id }) => id === liveId);
  const setAside = setAsideProfiles(ctx).length;
  const facts = [
    accounts.length > 0 ? plural(accounts.length, "account") : "no account yet. To add one: overkit add --login",
    live && `${accountName(live)} is live`,
    setAside > 0 && `${plural(setAside, "login")} set aside (cswap unclaimed)`,
  ];
  // Disabling an account is how the user says that its login no longer matters.
  const inUse = accounts.filter((account) => !account.disabled || account === live);
  return {
    summary: facts.filter(Boolean).join(", "),
    problems: [...obstacles, ...inUse.flatMap((account) => loginProblems(ctx, account))],
  };
}

// Doctor must not write to the login stores, so it only plans where each login belongs.
export async function surveyLogins(ctx: Context): Promise<{ survey: Survey; accounts: Account[]; liveId?: string }> {
  const survey = await surveyStores(ctx, readRoster(ctx));
  const { findings, liveId } = planPlacement(survey);
  const accounts = findings.map(({ account, login, rejected }) => ({
    ...account,
    login,
    rejected: rejected ?? account.rejected,
  }));
  return { survey, accounts, liveId };
}

function loginProblems(ctx: Context, account: Account): Problem[] {
  const now = ctx.now();
  const ending = `The login of ${accountName(account)} ends ${formatUpcoming(account.login.endsAt ?? now, now)}.`;
  const problem = deadLoginError(account, now)?.message ?? (loginEndsSoon(account, now) ? ending : undefined);
  if (!problem) return [];
  const offer =
    account.kind === "login" ? [...ctx.commandFor("swap-guard"), "login", accountHandle(account)] : undefined;
  return [{ problem, fix: `Run: ${reloginCommand(account)}`, offer }];
}

export function examineLinks(ctx: Context): Diagnosis {
  const { accounts } = readRoster(ctx);
  // An adopted folder is the user's, and sharing its files is their choice.
  const problems = accounts.filter(({ adopted }) => !adopted).flatMap((account) => unsharedFiles(ctx, account));
  return {
    summary: accounts.length > 0 ? "in place" : undefined,
    problems: [...problems, ...misnamedPlugins(ctx, accounts)],
  };
}

export function examineTokens(ctx: Context): Diagnosis {
  const count = storedTokens(ctx).length;
  return {
    summary: count > 0 ? `${plural(count, "long-lived token")}, good for over 30 days` : undefined,
    problems: tokenFindings(ctx).map(({ problem, fix }) => ({ problem, fix: `Run: ${fix}` })),
  };
}
