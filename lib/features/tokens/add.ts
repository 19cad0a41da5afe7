import { type Account, accountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { inEmptyProfile } from "../../accounts/logins/sign-in.ts";
import { makeSetupToken, tryToken } from "../../clients/claude/setup-token.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { spawn } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { type StoredToken, storeToken } from "./store.ts";
import { VAULTS, type VaultName } from "./vaults.ts";

export async function addToken(ctx: Context, account: Account, vault: VaultName): Promise<StoredToken> {
  // Before the sign-in, so that no token is made that has nowhere to go.
  if (vault !== "file") await checkVault(ctx, vault);
  return await inEmptyProfile(ctx, async (profile) => {
    await ctx.notice(`In the browser, sign in as ${oneLine(account.email) || accountName(account)}.`);
    const secret = await makeSetupToken(ctx, profile, (link, done) => showLink(ctx, link, done));
    await ctx.notice("Checking the token with one small request…");
    const { problem, organizationUuid } = await tryToken(ctx, profile, secret);
    if (problem)
      throw new KitError("CredentialError", `The new token does not work (${problem}).`, "It was not stored.");
    if (organizationUuid) await checkOwner(ctx, account, organizationUuid);
    return await storeToken(ctx, account, vault, secret);
  });
}

// The browser signs in as whoever it remembers, and scripts would then spend that account's limits.
async function checkOwner(ctx: Context, account: Account, organizationUuid: string): Promise<void> {
  if (!account.organizationUuid || account.organizationUuid === organizationUuid) return;
  const members = readRoster(ctx).accounts.filter((other) => other.organizationUuid === organizationUuid);
  const name = accountName(account);
  if (members[0] && members.every(({ email }) => email !== account.email)) {
    const fix = `It was not stored. In the browser, change to ${oneLine(account.email)}, and try again.`;
    throw new KitError("CredentialError", `The new token is for ${accountName(members[0])}, not ${name}.`, fix);
  }
  await ctx.notice(
    `⚠ The server charged that request to another organization than that of ${name}. If you chose the wrong one, add the token again.`,
  );
}

async function checkVault(ctx: Context, name: VaultName): Promise<void> {
  try {
    await VAULTS[name].write(ctx, "trial", "not a token");
    await VAULTS[name].delete(ctx, "trial");
  } catch (error) {
    const fix = "To keep the token in a file that only you can read instead, pass --file.";
    throw new KitError("CredentialError", `${describeError(error)}\n${fix}`);
  }
}

// A child process reads the line, because a read of this process's stdin cannot be cancelled.
async function showLink(ctx: Context, link: string, done: AbortSignal): Promise<string> {
  await ctx.notice(`If no browser opened, visit this link, and paste here the code that it gives you:\n${link}`);
  const firstFullLine = 'while read -r line && [ -z "$line" ]; do :; done; printf %s "$line"';
  const reader = spawn(ctx, ["/bin/sh", "-c", firstFullLine], { stdin: "inherit", signal: done });
  return oneLine(await reader.stdout.text()).trim();
}
