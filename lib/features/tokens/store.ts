// Makes long-lived tokens, and records whose each is, where it is kept and when it ends. A record holds no secret.

import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import {
  type Account,
  accountHandle,
  accountName,
  matchAccounts,
  resolveAccount,
} from "../../accounts/logins/account.ts";
import { storageKey } from "../../accounts/logins/labels.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { inEmptyProfile } from "../../accounts/logins/sign-in.ts";
import { makeSetupToken, TOKEN_LIFE, tryToken } from "../../clients/claude/setup-token.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { listFolder, readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import { spawn } from "../../core/subprocess.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { DAY, formatAge, formatDate } from "../../core/time.ts";
import type { Part } from "../../services/installer/part.ts";
import { tokensFolder, VAULT_NAMES, VAULTS, type VaultName } from "./vaults.ts";

const TokenRecord = v.object({
  accountId: v.string(),
  name: v.string(),
  vault: v.picklist(VAULT_NAMES),
  expiresAt: v.number(),
});

/** A token outlives the removal of its account, and then goes by the name that the account had. */
export type StoredToken = v.InferOutput<typeof TokenRecord> & { account?: Account };

const WARNING_PERIOD = 30 * DAY;

export function storedTokens(ctx: Context): StoredToken[] {
  const records = listFolder(tokensFolder(ctx))
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => parseJson(TokenRecord, readText(join(tokensFolder(ctx), name))) ?? []);
  const accounts = records.length > 0 ? readRoster(ctx).accounts : [];
  const tokens = records.map((record) => {
    const account = accounts.find(({ id }) => id === record.accountId);
    return { ...record, account, name: account ? accountName(account) : record.name };
  });
  return tokens.sort((one, other) => one.name.localeCompare(other.name));
}

export function findToken(ctx: Context, typed: string): StoredToken {
  const tokens = storedTokens(ctx);
  const { accounts } = readRoster(ctx);
  const leftOver = tokens.find(({ account, name }) => !account && name.toLowerCase() === typed.toLowerCase());
  if (leftOver && matchAccounts(accounts, typed).length === 0) return leftOver;
  const account = resolveAccount(accounts, typed);
  const token = tokens.find(({ accountId }) => accountId === account.id);
  if (token) return token;
  throw new KitError("CredentialError", `${accountName(account)} has no token.`, `Run: ${renewCommand({ account })}`);
}

/** Replaces any token that the account had. */
export async function storeToken(
  ctx: Context,
  account: Account,
  vault: VaultName,
  secret: string,
  expiresAt: number = ctx.now() + TOKEN_LIFE,
): Promise<StoredToken> {
  const key = storageKey(account.id);
  const earlier = storedTokens(ctx).find(({ accountId }) => accountId === account.id);
  await VAULTS[vault].write(ctx, key, secret);
  const record = { accountId: account.id, name: accountName(account), vault, expiresAt };
  writeAtomic(recordPath(ctx, account.id), formatJson(record));
  if (earlier && earlier.vault !== vault) {
    const { description } = VAULTS[earlier.vault];
    await VAULTS[earlier.vault]
      .delete(ctx, key)
      .catch(() => ctx.notice(`The earlier token could not be deleted from ${description}. Delete it there yourself.`));
  }
  return { ...record, account };
}

export async function readToken(ctx: Context, token: StoredToken): Promise<string> {
  const { name, expiresAt, accountId } = token;
  if (expiresAt <= ctx.now()) {
    const message = `The token of ${name} expired on ${formatDate(expiresAt)}.`;
    throw new KitError("CredentialError", message, `Run: ${renewCommand(token)}`);
  }
  const vault = VAULTS[token.vault];
  const secret = await vault.read(ctx, storageKey(accountId));
  if (secret) return secret;
  const fix = `If that is locked, unlock it. If the token is gone, run: ${renewCommand(token)}`;
  throw new KitError("CredentialError", `The token of ${name} cannot be read from ${vault.description}.`, fix);
}

/** The record goes last, so that a vault that is locked can be tried again. */
export async function deleteToken(ctx: Context, { accountId, name, vault }: StoredToken): Promise<void> {
  const record = recordPath(ctx, accountId);
  try {
    await VAULTS[vault].delete(ctx, storageKey(accountId));
  } catch (error) {
    const message = `The token of ${name} was not deleted. ${describeError(error)}`;
    throw new KitError("CredentialError", `${message}\nTo forget it and leave it there, run: rm ${shellQuote(record)}`);
  }
  rmSync(record, { force: true });
}

/** The command that gives an account a new token, or forgets the token of one that has been removed. */
function renewCommand({ account, name = "", vault }: Partial<StoredToken>): string {
  if (!account) return `swap-guard token remove ${shellQuote(name)}`;
  return `swap-guard token add ${accountHandle(account)}${vault === "file" ? " --file" : ""}`;
}

function recordPath(ctx: Context, accountId: string): string {
  return join(tokensFolder(ctx), `${storageKey(accountId)}.json`);
}

/** The tokens that have expired or soon will. No vault is opened. */
export function tokenFindings(ctx: Context): { problem: string; fix: string }[] {
  const now = ctx.now();
  return storedTokens(ctx)
    .filter(({ expiresAt }) => expiresAt - now <= WARNING_PERIOD)
    .map((token) => {
      const { name, expiresAt } = token;
      const end = expiresAt > now ? `expires in ${formatAge(expiresAt - now)}` : `expired on ${formatDate(expiresAt)}`;
      return { problem: `The long-lived token of ${name} ${end}.`, fix: renewCommand(token) };
    });
}

export const tokensPart: Part = {
  name: "Tokens",
  async purge(ctx) {
    for (const token of storedTokens(ctx)) await deleteToken(ctx, token);
  },
};

export async function addToken(ctx: Context, account: Account, vault: VaultName): Promise<StoredToken> {
  // Before the sign-in, so that no token is made that has nowhere to go.
  if (vault !== "file") await checkVault(ctx, vault);
  return await inEmptyProfile(ctx, async (profile) => {
    await ctx.notice(`In the browser, sign in as ${oneLine(account.email) || accountName(account)}.`);
    const secret = await makeSetupToken(ctx, profile, (prompt, done) => askForCode(ctx, prompt, done));
    await ctx.notice("Checking the token with one small request…");
    const { problem, organizationUuid } = await tryToken(ctx, profile, secret);
    if (problem)
      throw new KitError("CredentialError", `The new token does not work (${problem}).`, "It was not stored.");
    await checkOwner(ctx, account, organizationUuid);
    return await storeToken(ctx, account, vault, secret);
  });
}

// The browser signs in as whoever it remembers, and scripts would then spend that account's limits.
async function checkOwner(ctx: Context, account: Account, organizationUuid: string | undefined): Promise<void> {
  const members = readRoster(ctx).accounts.filter((other) => other.organizationUuid === organizationUuid);
  const name = accountName(account);
  const isKnown = Boolean(organizationUuid && account.organizationUuid);
  if (!isKnown || account.organizationUuid === organizationUuid) {
    const known = isKnown ? "The token is for the right organization, but" : "The token works, but";
    const check = `If the browser was not signed in as ${oneLine(account.email) || name}, add it again.`;
    return await ctx.notice(`${known} the server does not say whose seat it is. ${check}`);
  }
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
async function askForCode(ctx: Context, prompt: string, done: AbortSignal): Promise<string> {
  await ctx.notice(prompt);
  const firstFullLine = 'while read -r line && [ -z "$line" ]; do :; done; printf %s "$line"';
  const reader = spawn(ctx, ["/bin/sh", "-c", firstFullLine], { stdin: "inherit", signal: done });
  return oneLine(await reader.stdout.text()).trim();
}
