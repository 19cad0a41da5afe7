import { join } from "node:path";
import type { Identity } from "../../clients/claude/global-config.ts";
import { type Login, loanOf, withOwner } from "../../clients/claude/login.ts";
import { profileAt } from "../../clients/claude/profile.ts";
import { writeLogin } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { type Account, accountId, accountName, nextNumber } from "./account.ts";
import { checkAlias } from "./edit.ts";
import { homesFolder, storageKey, writeLabel } from "./labels.ts";
import { readRoster } from "./roster.ts";
import { writeSpare } from "./spares.ts";
import { saveStamp } from "./stamp.ts";
import { inTransaction, stateDatabase } from "./state.ts";

export type Naming = { alias?: string; number?: number; email?: string };

export type Newcomer = { id: string; login: Login; identity?: Identity; adoptedHome?: string };

/**
 * Adds an account that is not yet registered. Needs the logins mutex, and a settle afterwards: a new home starts with a
 * loan and a spare, and gets the whole login only under the client's locks.
 */
export async function enrol(ctx: Context, newcomer: Newcomer, naming: Naming = {}): Promise<Account> {
  const identity = identityFor(newcomer);
  const account = newAccount(ctx, newcomer, identity, naming);
  const login = identity ? withOwner(newcomer.login, identity) : newcomer.login;
  await writeSpare(ctx, account.id, { login, superseded: [] });
  if (!account.adopted) await writeLogin(ctx, profileAt(account.home), loanOf(login));
  inTransaction(ctx, () => {
    const row = [account.id, JSON.stringify(account), JSON.stringify(identity ?? null)];
    stateDatabase(ctx).run("INSERT INTO accounts VALUES (?, ?, ?)", row);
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

function identityFor({ id, identity, login }: Newcomer): Identity | undefined {
  if (identity && accountId(identity) === id) return identity;
  // The client completes this from the server the first time it runs on the account.
  return login.owner && { accountUuid: login.owner.accountUuid, organizationUuid: login.owner.organizationUuid };
}

function newAccount(ctx: Context, newcomer: Newcomer, identity: Identity | undefined, asked: Naming): Account {
  const { accounts } = readRoster(ctx);
  const naming = checkNaming(asked, accounts);
  const number = naming.number ?? nextNumber(accounts);
  const isKey = newcomer.login.form === "apiKey";
  const tokenEmail = naming.email ?? `${isKey ? "api-key" : "setup-token"}-${number}@token.local`;
  return {
    id: newcomer.id,
    number,
    kind: identity ? "login" : isKey ? "apiKey" : "setupToken",
    alias: naming.alias,
    email: identity ? (identity.emailAddress ?? "") : tokenEmail,
    organizationUuid: identity?.organizationUuid ?? "",
    organizationName: identity?.organizationName ?? "",
    home: newcomer.adoptedHome ?? join(homesFolder(ctx), storageKey(newcomer.id)),
    adopted: newcomer.adoptedHome !== undefined,
    disabled: false,
    addedAt: ctx.now(),
    login: { presence: "present" },
  };
}
