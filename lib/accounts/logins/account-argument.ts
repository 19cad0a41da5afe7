import type { Context } from "../../core/context.ts";
import type { Account } from "./account.ts";
import { reconcile } from "./reconcile.ts";
import { resolveAccount } from "./resolve.ts";

export const ACCOUNT_ARGUMENT = {
  account: { type: "positional", required: true, description: "A number, alias or email, or the start of one" },
} as const;

export async function namedAccount(ctx: Context, typed: string): Promise<Account> {
  return resolveAccount((await reconcile(ctx)).accounts, typed);
}
