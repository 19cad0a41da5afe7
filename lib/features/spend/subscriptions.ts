import { codexAccounts } from "../../accounts/codex/accounts.ts";
import type { Account } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { type Metered, withUsage } from "../../accounts/usage/record.ts";
import type { Context } from "../../core/context.ts";
import { payerName } from "./plans.ts";

/** An account with limits, under the name that reports give it. */
export type Subscription = Metered & { name: string };

export function subscriptions(ctx: Context): Subscription[] {
  const { accounts } = readRoster(ctx);
  const all: Account[] = [...accounts, ...codexAccounts(ctx)].filter(({ kind }) => kind !== "apiKey");
  return withUsage(ctx, all).map(({ account, usage }) => {
    const { client = "claude", alias = "", id } = account;
    return { account, usage, name: payerName({ client, payer: client === "codex" ? alias : id }, accounts) };
  });
}
