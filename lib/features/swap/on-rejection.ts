// The server has turned a session's token down. That is a dead login only if the token was the account's newest.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { freshenLoan, hadLoan, loanId } from "../../accounts/usage/loan.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import { isDriven } from "../../clients/claude/hook-protocol.ts";
import { isRenewalClash } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { isAnnounced, rescue } from "./rescue.ts";
import { retryLater } from "./retry.ts";
import { failedLogin, whoRefused } from "./serving.ts";
import { recordRejection } from "./stoppage.ts";
import { askUserToContinue, permitWake, wake } from "./wake.ts";

export async function onRejection(ctx: Context, input: HookInput): Promise<void> {
  if (isRenewalClash(input.last_assistant_message ?? "")) return retryLater(ctx, input, "The login was being renewed.");
  const login = await failedLogin(ctx, input);
  if (!login) return;
  const { roster, current } = login;
  if (isPinned(ctx) && hadLoan(ctx, roster, current) && (await renewLoan(ctx, input, current))) return;
  const { account, isCertain } = await whoRefused(ctx, roster, current, input);
  // An account that has been switched away from may have been renewed in its home, which ends the token in flight.
  if (!isCertain || account.id !== current.id) {
    return await rescue(ctx, input, { account, cause: `A request still used the login of ${accountName(account)}.` });
  }
  await rescue(ctx, input, await recordRejection(ctx, account, isAnnounced(ctx, input)));
}

/** Gives the session one try with the account's newest token. False when it has had that, or the login is dead. */
async function renewLoan(ctx: Context, input: HookInput, lender: Account): Promise<boolean> {
  const account = await freshenLoan(ctx, lender);
  if (!account) return false;
  if (isDriven(ctx) || input.agent_id) return true;
  const news = `The token of ${accountName(account)} had lapsed, and the session now has its newest one.`;
  const verdict = permitWake(ctx, input.session_id, `loan ${loanId(account)}`);
  if (verdict === "repeated") return false;
  await (verdict === "granted" ? wake : askUserToContinue)(ctx, input.session_id, news);
  return true;
}
