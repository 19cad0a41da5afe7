// The ways an account comes to be registered.

import { existsSync } from "node:fs";
import { compareIssue, isWhole, loginFromSecret } from "../../clients/claude/login.ts";
import { defaultProfile, profileAt } from "../../clients/claude/profile.ts";
import { writeLogin } from "../../clients/claude/store.ts";
import { parseInteger } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { leadsTo } from "../../core/files.ts";
import { oneLine } from "../../core/text.ts";
import { type Account, accountHandle, accountName, homeOf } from "./account.ts";
import { exclusively, type LockProfiles } from "./exclusive.ts";
import { prepareHome } from "./home.ts";
import { recordFirstMachine } from "./machine.ts";
import { requireSoleManager } from "./other-manager.ts";
import {
  checkNaming,
  type FoundLogin,
  insertAccount,
  MAX_ACCOUNT_NUMBER,
  type Naming,
  setAlias,
  setNumber,
} from "./registration.ts";
import { accountById, readRoster } from "./roster.ts";
import { settle, settleExclusively } from "./settle.ts";
import { hasSeen, readSpare, setAside } from "./spares.ts";
import { type Store, surveyProfile, tokenId } from "./survey.ts";

export type Added = { account: Account; isNew: boolean };

/** Registers the default profile's login, which stays live. Returns nothing when it is signed out. */
export async function addCurrentLogin(ctx: Context, naming: Naming = {}): Promise<Added | undefined> {
  const { shared } = (await settle(ctx)).survey;
  if (shared.error) throw shared.error;
  const found = foundLoginIn(shared);
  return found && (await register(ctx, found, naming));
}

/** Registers a config folder as an account's home, where it is. */
export async function adoptFolder(ctx: Context, dir: string, naming: Naming = {}): Promise<Added> {
  if (!existsSync(dir)) throw new KitError("ValidationError", `There is no folder ${dir}.`);
  if (leadsTo(dir, defaultProfile(ctx).dir)) {
    throw new KitError(
      "ValidationError",
      `${dir} is Claude Code's default folder.`,
      "Register its login with: cswap add",
    );
  }
  const { accounts } = readRoster(ctx);
  const resident = accounts.find((account) => leadsTo(dir, account.home));
  if (resident) return { account: rename(ctx, resident, naming), isNew: false };
  const found = foundLoginIn(await surveyProfile(ctx, profileAt(dir)));
  if (!found) {
    throw new KitError("ValidationError", `${dir} holds no login.`, "Sign in to a new account with: cswap add --login");
  }
  await refuseCopy(ctx, dir, found);
  const duplicate = accounts.find((account) => account.id === found.id);
  if (duplicate) {
    const message = `${dir} is signed in as ${accountName(duplicate)}, which is already account ${duplicate.number}.`;
    throw new KitError(
      "ValidationError",
      message,
      `To use this folder instead, first run: cswap remove ${duplicate.number}`,
    );
  }
  return await register(ctx, { ...found, adoptedHome: dir }, naming);
}

/** Registers a setup token or an API key. */
export async function addSecret(ctx: Context, secret: string, naming: Naming = {}): Promise<Added> {
  if (!/^sk-ant-(api|oat)[\w-]{1,1000}$/.test(secret)) {
    const fix = "Give one setup token (sk-ant-oat…) or API key (sk-ant-api…) and nothing else.";
    throw new KitError("ValidationError", "That is not a token.", fix);
  }
  const login = loginFromSecret(secret);
  return await addLogin(ctx, { id: tokenId(login.fingerprint), login }, naming);
}

/** Takes over a login that no client can read any more. If the account already has a login, the newer one is kept. */
export async function addLogin(ctx: Context, found: FoundLogin, naming: Naming = {}): Promise<Added> {
  return await register(ctx, found, naming, async (account, lock) => {
    if (!lock([homeOf(account)]) || !(await settleExclusively(ctx, lock))) return false;
    const current = accountById(ctx, account.id)?.login;
    const isOlder = compareIssue(found.login, current ?? {}, ctx.now()) < 0;
    const isSpent = (await readSpare(ctx, account.id))?.superseded.includes(found.login.fingerprint);
    if (isSpent) return true;
    if (isOlder && current?.presence === "present") await setAside(ctx, found.login, found.identity);
    else await writeLogin(ctx, homeOf(account), found.login);
    return true;
  });
}

/** The store's login as an account, if it is whole and says whose it is. */
export function foundLoginIn({ login, ownerId, identity, profile }: Store): FoundLogin | undefined {
  if (!login || !isWhole(login)) return undefined;
  if (ownerId) return { id: ownerId, login, identity };
  const fix = "Start Claude Code there once, so that it records the account, or /login there. Then try again.";
  throw new KitError("CredentialError", `The login in ${profile.dir} does not say whose it is.`, fix);
}

// If a login does not name its owner, the folder's config is believed. A copy of a known login would then pass as new.
async function refuseCopy(ctx: Context, dir: string, { id, login }: FoundLogin): Promise<void> {
  const { shared, holdings } = (await settle(ctx)).survey;
  const account = holdings.find(({ spare }) => hasSeen(spare, login))?.account;
  const isShared = shared.login?.fingerprint === login.fingerprint;
  if (!account && !(isShared && shared.ownerId !== id)) return;
  throw new KitError(
    "ValidationError",
    `${dir} holds a copy of the login of ${account ? accountName(account) : shared.profile.dir}, and using both would end it.`,
    "Start Claude Code there only to /login afresh.",
  );
}

async function register(
  ctx: Context,
  found: FoundLogin,
  naming: Naming,
  update?: (account: Account, lock: LockProfiles) => Promise<boolean>,
): Promise<Added> {
  requireSoleManager(ctx);
  const find = (): Account | undefined => accountById(ctx, found.id);
  const added = await exclusively(ctx, async (lock): Promise<Added | undefined> => {
    const known = find();
    if (!known) return { account: await insertAccount(ctx, found, naming), isNew: true };
    const account = rename(ctx, known, naming);
    return !update || (await update(account, lock)) ? { account, isNew: false } : undefined;
  });
  await recordFirstMachine(ctx);
  // Renaming an account moves no login, so it needs no settle.
  if (added.isNew || update) await settle(ctx);
  return { ...added, account: find() ?? added.account };
}

function rename(ctx: Context, account: Account, asked: Naming): Account {
  const { alias, number } = checkNaming(
    asked,
    readRoster(ctx).accounts.filter(({ id }) => id !== account.id),
  );
  const named = alias === undefined ? account : setAlias(ctx, account, alias);
  return number === undefined ? named : setNumber(ctx, named, number);
}

export const NAMING_FLAGS = {
  alias: { type: "string", description: "A short name for the account" },
  slot: { type: "string", valueHint: "N", description: "Its number (default: the next)" },
} as const;

export function parseNaming({ alias, slot }: { alias?: string; slot?: string }): Naming {
  const range = { min: 1, max: MAX_ACCOUNT_NUMBER };
  return { alias, number: slot === undefined ? undefined : parseInteger("--slot", slot, range) };
}

export async function announceAdded(ctx: Context, { account, isNew }: Added): Promise<void> {
  const name = account.alias ? `${accountName(account)} (${oneLine(account.email)})` : accountName(account);
  await ctx.print(isNew ? `Added ${name} as account ${account.number}.` : `${name} is account ${account.number}.`);
  await prepareHome(ctx, account);
  const { accounts, live } = readRoster(ctx);
  if (live?.id !== account.id) await ctx.notice(`To use it: overkit switch ${accountHandle(account)}`);
  else if (accounts.length === 1) await ctx.notice("To add another: overkit add --login");
}
