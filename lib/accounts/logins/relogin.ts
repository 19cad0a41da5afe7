import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { type Account, accountName } from "./account.ts";
import { namedAccount } from "./account-argument.ts";
import type { Added } from "./add.ts";
import type { Newcomer } from "./enrol.ts";
import { furnishHome } from "./home.ts";
import { markWorking } from "./roster.ts";
import { signIn } from "./sign-in.ts";

export async function resolveForLogin(ctx: Context, typed: string): Promise<Account> {
  const account = await namedAccount(ctx, typed);
  if (account.kind === "login") return account;
  throw new KitError("ValidationError", `${accountName(account)} is a token, with no sign-in.`, "Run: cswap add-token");
}

/** Signs in to the account again. `onOther` is told if someone else signs in, and throws to discard that login. */
export async function relogin(
  ctx: Context,
  account: Account,
  onOther: (mismatch: string) => Promise<void>,
): Promise<string> {
  const review = async (newcomer: Newcomer): Promise<void> => {
    if (newcomer.id !== account.id) await onOther(describeMismatch(account, newcomer));
  };
  const added = await signIn(ctx, { email: account.email || undefined, review });
  const news = await finishSignIn(ctx, added);
  return added.account.id === account.id ? news : `${news} ${accountName(account)} is as it was.`;
}

/** Readies the account for use, and returns the news for the user. */
export async function finishSignIn(ctx: Context, { account, isNew }: Added): Promise<string> {
  markWorking(ctx, account);
  await furnishHome(ctx, account);
  return `${isNew ? "Added" : "Signed in again to"} ${accountName(account)}, account ${account.number}.`;
}

function describeMismatch(account: Account, { identity }: Newcomer): string {
  const who = (email?: string, organization?: string): string =>
    oneLine(`${email || "someone"} in ${organization || "an unnamed organization"}`);
  const expected = who(account.email, account.organizationName);
  return `The browser signed in as ${who(identity?.emailAddress, identity?.organizationName)}, but ${accountName(account)} is ${expected}.`;
}
