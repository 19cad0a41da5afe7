// A session in the live account's home runs on a loan, which lapses or is revoked when the login itself is renewed.

import { isRenewing } from "../../clients/claude/locks.ts";
import { defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { pollUntil } from "../../core/wait.ts";
import { type Account, homeOf, loginState } from "../logins/account.ts";
import { prepareHome } from "../logins/home.ts";
import { requireOwnMachine } from "../logins/machine.ts";
import { readSwitches } from "../logins/moves.ts";
import { reconcile } from "../logins/reconcile.ts";
import { requireSafeRenewal } from "../logins/renewal.ts";
import type { Roster } from "../logins/roster.ts";
import { FRESHNESS, needsRenewal, refreshUsage } from "./refresh.ts";

const RENEWAL_WAIT = 30 * SECOND;

/**
 * The account's home, ready for a client to start in: pass it to `clientEnvironment`.
 * When nothing has changed it takes no lock and writes nothing.
 */
export async function readyHome(ctx: Context, account: Account): Promise<Profile> {
  await requireOwnMachine(ctx);
  const { live } = await reconcile(ctx);
  await prepareHome(ctx, account);
  if (live?.id !== account.id && needsRenewal(account, ctx.now())) await requireSafeRenewal(ctx, homeOf(account));
  if (live?.id === account.id && needsRenewal(live, ctx.now())) {
    // The live account's home has only a loan, which a client there cannot renew. A probe renews it at its source.
    await refreshUsage(ctx, [live], FRESHNESS.unattended);
  }
  return homeOf(account);
}

/** Whether a request that has just failed in this account's home may have been sent with a loan. */
export function hadLoan(ctx: Context, roster: Roster, account: Account): boolean {
  if (account.kind !== "login") return false;
  const wasLive = readSwitches(ctx, { since: ctx.now() - MINUTE }).some(({ from }) => from?.id === account.id);
  return account.id === roster.live?.id || wasLive;
}

/** Tells one of an account's access tokens from the next. */
export function loanId({ login }: Account): string {
  return `${login.fingerprint} ${login.accessExpiresAt}`;
}

/** Puts the newest token in the account's home, renewed if it has lapsed or is the `refused` one. Nothing if it is dead. */
export async function freshenLoan(ctx: Context, lender: Account, refused?: string): Promise<Account | undefined> {
  const hasLapsed = (lender.login.accessExpiresAt ?? Infinity) <= ctx.now();
  if (hasLapsed || loanId(lender) === refused) await refreshUsage(ctx, [lender], FRESHNESS.unattended);
  // The server revokes the old token before the client that asked for a new one has saved it.
  const stores = [defaultProfile(ctx), homeOf(lender)];
  await pollUntil(() => !stores.some((profile) => isRenewing(profile, ctx.now())), RENEWAL_WAIT);
  const account = (await reconcile(ctx)).accounts.find(({ id }) => id === lender.id);
  return account && loginState(account, ctx.now()) === "ok" ? account : undefined;
}
