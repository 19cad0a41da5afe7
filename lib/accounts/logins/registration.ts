import { join } from "node:path";
import type { Identity } from "../../clients/claude/global-config.ts";
import { type Login, loanOf, withOwner } from "../../clients/claude/login.ts";
import { profileAt } from "../../clients/claude/profile.ts";
import { writeLogin } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { type Account, accountId, accountName, nextNumber } from "./account.ts";
import { forgetRemoval, homesFolder, storageKey, writeLabel } from "./labels.ts";
import { patchAccount, readIdentity, readRoster } from "./roster.ts";
import { writeSpare } from "./spares.ts";
import { saveStamp } from "./stamp.ts";
import { inTransaction, saveAccountRow } from "./state.ts";

export type Naming = { alias?: string; number?: number; email?: string };

export type FoundLogin = { id: string; login: Login; identity?: Identity; adoptedHome?: string };

/**
 * Adds an account that is not yet registered. Needs the logins mutex, and a settle afterwards: a new home starts with a
 * loan and a spare, and gets the whole login only under the client's locks.
 */
export async function insertAccount(ctx: Context, found: FoundLogin, naming: Naming = {}): Promise<Account> {
  const identity = identityFor(found);
  const account = newAccount(ctx, found, identity, naming);
  const login = identity ? withOwner(found.login, identity) : found.login;
  forgetRemoval(ctx, account.id);
  await writeSpare(ctx, account.id, { login, superseded: [] });
  if (!account.adopted) await writeLogin(ctx, profileAt(account.home), loanOf(login));
  inTransaction(ctx, (database) => {
    saveAccountRow(database, { account, identity });
    saveStamp(ctx, undefined);
    writeLabel(ctx, { account, identity });
  });
  return account;
}

/** Refuses a number or alias that is taken by one of `others`, or malformed. */
export function checkNaming(naming: Naming, others: Account[]): Naming {
  const holder = others.find((other) => other.number === naming.number);
  if (holder) {
    const fix = `Choose another, or free it with: cswap move ${holder.number} <slot>`;
    throw new KitError("ValidationError", `Slot ${holder.number} belongs to ${accountName(holder)}.`, fix);
  }
  return { ...naming, alias: naming.alias === undefined ? undefined : checkAlias(naming.alias, others) };
}

function identityFor({ id, identity, login }: FoundLogin): Identity | undefined {
  if (identity && accountId(identity) === id) return identity;
  // The client completes this from the server the first time it runs on the account.
  return login.owner && { accountUuid: login.owner.accountUuid, organizationUuid: login.owner.organizationUuid };
}

function newAccount(ctx: Context, found: FoundLogin, identity: Identity | undefined, asked: Naming): Account {
  const { accounts } = readRoster(ctx);
  const naming = checkNaming(asked, accounts);
  const number = naming.number ?? nextNumber(accounts);
  const isKey = found.login.form === "apiKey";
  const tokenEmail = naming.email ?? `${isKey ? "api-key" : "setup-token"}-${number}@token.local`;
  return {
    id: found.id,
    number,
    kind: identity ? "login" : isKey ? "apiKey" : "setupToken",
    alias: naming.alias,
    email: identity ? (identity.emailAddress ?? "") : tokenEmail,
    organizationUuid: identity?.organizationUuid ?? "",
    organizationName: identity?.organizationName ?? "",
    home: found.adoptedHome ?? join(homesFolder(ctx), storageKey(found.id)),
    adopted: found.adoptedHome !== undefined,
    disabled: false,
    addedAt: ctx.now(),
    login: { presence: "present" },
  };
}

// Changes to how an account is named, numbered and used. None of them moves a login.

export const MAX_ACCOUNT_NUMBER = 9999;

export function setAlias(ctx: Context, account: Account, alias: string | undefined): Account {
  return inTransaction(ctx, () => {
    const others = readRoster(ctx).accounts.filter((other) => other.id !== account.id);
    return editAccount(ctx, account, { alias: alias === undefined ? undefined : checkAlias(alias, others) });
  });
}

/** Gives the account a number. An account that has it gets this one's old number. */
export function setNumber(ctx: Context, account: Account, number: number): Account {
  return inTransaction(ctx, () => {
    const { accounts } = readRoster(ctx);
    const holder = accounts.find((other) => other.number === number);
    const current = accounts.find((other) => other.id === account.id) ?? account;
    if (holder) editAccount(ctx, holder, { number: current.number });
    return editAccount(ctx, account, { number });
  });
}

/** The alias in lower case, if it is well formed and none of `others` has it. */
export function checkAlias(typed: string, others: Account[]): string {
  const alias = typed.trim().toLowerCase();
  if (!/^[a-z0-9_.][a-z0-9_.-]{0,39}$/.test(alias) || /^\d+$/.test(alias)) {
    const rule = "Use up to 40 letters, digits and - _ . with no - first, and not digits alone.";
    throw new KitError("ValidationError", `"${oneLine(typed)}" cannot be an alias.`, rule);
  }
  const holder = others.find((other) => other.alias === alias);
  if (!holder) return alias;
  throw new KitError(
    "ValidationError",
    `Account ${holder.number} is already called ${alias}.`,
    "Choose another alias.",
  );
}

/** Changes some of the account's fields, in the database and in its label. */
export function editAccount(ctx: Context, account: Account, fields: Partial<Account>): Account {
  return inTransaction(ctx, () => {
    const edited = patchAccount(ctx, account.id, fields);
    if (!edited) throw new KitError("AccountNotFoundError", `${accountName(account)} has just been removed.`);
    writeLabel(ctx, { account: edited, identity: readIdentity(ctx, account.id) });
    return edited;
  });
}
