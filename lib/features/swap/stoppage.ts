// Why an account has stopped a session, for the resend and the wake alike.
import { type Account, accountName, reloginCommand } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { markRejected } from "../../accounts/logins/roster.ts";
import { limitName } from "../../accounts/usage/usage.ts";
import { noteDeathReported } from "../../app/tasks/login-warnings.ts";
import type { Refusal } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";

export type Stoppage = {
  account: Account;
  /** One sentence for the user. */
  cause: string;
  /** What the user must do about the account, whatever the kit does. */
  remedy?: string;
  /** Completes the record of the stoppage. It can take a moment, so it is left until the session is going again. */
  settle?(): Promise<void>;
  /** Set when the end of the account's block is only a guess, and so not worth waiting for. */
  isResetUnknown?: boolean;
};

export function limitStoppage(account: Account, refusal: Refusal): Stoppage {
  return { account, cause: `${accountName(account)} has reached its ${limitName(refusal)} limit.` };
}

/** Marks the login as dead. `isReported` when the caller tells the user, so that the tick need not. */
export async function recordRejection(ctx: Context, account: Account, isReported: boolean): Promise<Stoppage> {
  // First, or a tick that finds the login dead would report it as well.
  if (isReported) noteDeathReported(ctx, account);
  markRejected(ctx, (await reconcile(ctx)).accounts.find(({ id }) => id === account.id) ?? account);
  return {
    account,
    cause: `The server rejected the login of ${accountName(account)}.`,
    remedy: `To mend it, run: ${reloginCommand(account)}`,
  };
}

export function describeStoppage({ cause, remedy }: Stoppage): string {
  return [cause, remedy].filter(Boolean).join(" ");
}
