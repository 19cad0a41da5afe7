import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { clientEnvironment, requireClaude } from "../../clients/claude/client.ts";
import { type Profile, profileAt } from "../../clients/claude/profile.ts";
import { deleteProfile } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { makePrivateFolder } from "../../core/files.ts";
import { runAttached } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { type Account, accountName } from "./account.ts";
import { type Added, addLogin, foundLoginIn } from "./add.ts";
import { prepareHome } from "./home.ts";
import { requireSoleManager } from "./other-manager.ts";
import { namedAccount } from "./reconcile.ts";
import { checkNaming, type FoundLogin, type Naming } from "./registration.ts";
import { markWorking, readRoster } from "./roster.ts";
import { surveyProfile } from "./survey.ts";

type SignInOptions = {
  naming?: Naming;
  /** The address that the sign-in page starts with. */
  email?: string;
  /** Sees who signed in before anything is kept, and throws to discard the new login. */
  review?(found: FoundLogin): Promise<void>;
};

/** Runs the client's own sign-in in an empty profile, so that no other login is touched, and keeps the result. */
export async function signIn(ctx: Context, options: SignInOptions = {}): Promise<Added> {
  requireSoleManager(ctx);
  const claude = requireClaude(ctx);
  checkNaming(options.naming ?? {}, readRoster(ctx).accounts);
  return await inEmptyProfile(ctx, async (profile) => {
    const command = [claude, "auth", "login", "--claudeai", ...(options.email ? [`--email=${options.email}`] : [])];
    const code = await runAttached(ctx, command, { env: clientEnvironment(ctx, profile), cwd: profile.dir });
    const found = foundLoginIn(await surveyProfile(ctx, profile));
    if (!found) throw new KitError("CredentialError", `The sign-in did not finish (exit code ${code}).`, "Try again.");
    await options.review?.(found);
    return await addLogin(ctx, found, options.naming);
  });
}

/** Gives `work` a profile with no login, and deletes it afterwards. */
export async function inEmptyProfile<T>(ctx: Context, work: (profile: Profile) => Promise<T>): Promise<T> {
  makePrivateFolder(ctx.paths.data);
  const profile = profileAt(mkdtempSync(join(ctx.paths.data, "sign-in-")));
  try {
    return await work(profile);
  } finally {
    // Not `claude auth logout`, which would revoke the login that was just kept.
    await deleteProfile(ctx, profile);
  }
}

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
  const review = async (found: FoundLogin): Promise<void> => {
    if (found.id !== account.id) await onOther(describeMismatch(account, found));
  };
  const added = await signIn(ctx, { email: account.email || undefined, review });
  const message = await finishSignIn(ctx, added);
  return added.account.id === account.id ? message : `${message} ${accountName(account)} is as it was.`;
}

/** Prepares the account for use, and returns a message for the user. */
export async function finishSignIn(ctx: Context, { account, isNew }: Added): Promise<string> {
  markWorking(ctx, account);
  await prepareHome(ctx, account);
  return `${isNew ? "Added" : "Signed in again to"} ${accountName(account)}, account ${account.number}.`;
}

function describeMismatch(account: Account, { identity }: FoundLogin): string {
  const who = (email?: string, organization?: string): string =>
    oneLine(`${email || "someone"} in ${organization || "an unnamed organization"}`);
  const expected = who(account.email, account.organizationName);
  return `The browser signed in as ${who(identity?.emailAddress, identity?.organizationName)}, but ${accountName(account)} is ${expected}.`;
}
