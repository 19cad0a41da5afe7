// Who is registered and who is live, as the last reconcile left it.

import { existsSync } from "node:fs";
import * as v from "valibot";
import type { Identity } from "../../clients/claude/global-config.ts";
import { defaultProfile, folderOf, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { RecordTable } from "../../core/records.ts";
import { type Account, AccountSchema, homeOf } from "./account.ts";
import { inTransaction, readFact, STATE, writeFact } from "./state.ts";

export type Roster = {
  /** In order of number. */
  accounts: Account[];
  /** The account in the default profile. */
  live?: Account;
  /** Set when the default profile holds a login that is not registered. */
  unregisteredEmail?: string;
  /** When the live account last changed. */
  liveSince: number;
};

export type LiveFact = { id?: string; unregisteredEmail?: string; since: number };

export const ACCOUNTS = new RecordTable(STATE, "accounts", AccountSchema);
const IDENTITIES = new RecordTable(
  STATE,
  "accounts",
  v.nullable(v.looseObject({ accountUuid: v.string() })),
  "identity",
);

export function readRoster(ctx: Context): Roster {
  const accounts = cachedRead(ctx, STATE.name, "accounts", () => ACCOUNTS.select(ctx));
  accounts.sort((one, other) => one.number - other.number);
  const fact = readFact<LiveFact>(ctx, "live");
  const live = accounts.find((account) => account.id === fact?.id);
  return { accounts, live, unregisteredEmail: fact?.unregisteredEmail, liveSince: fact?.since ?? 0 };
}

/** The accounts, without making the data folder as reading the roster would. */
export function accountsIfAny(ctx: Context): Account[] {
  return existsSync(ctx.paths.data) ? readRoster(ctx).accounts : [];
}

export function accountById(ctx: Context, id: string | undefined): Account | undefined {
  return readRoster(ctx).accounts.find((account) => account.id === id);
}

export function writeLive(ctx: Context, fact: LiveFact): void {
  writeFact(ctx, "live", fact);
}

/** The account that pays for a session in this profile: the live one, or the one whose home it is. */
export function accountOfProfile(roster: Roster, profile: Profile): Account | undefined {
  if (profile.isDefault) return roster.live;
  const dir = folderOf(profile);
  return roster.accounts.find((account) => account.home === dir);
}

/** The default profile, then every home. */
export function allProfiles(ctx: Context, roster: Roster): Profile[] {
  return [defaultProfile(ctx), ...roster.accounts.map(homeOf)];
}

export function readIdentity(ctx: Context, id: string): Identity | undefined {
  return IDENTITIES.select(ctx, "id = ?", id)[0] ?? undefined;
}

export function writeIdentity(ctx: Context, id: string, identity: Identity): void {
  inTransaction(ctx, (database) =>
    database.run("UPDATE accounts SET identity = ? WHERE id = ?", [JSON.stringify(identity), id]),
  );
}

/** Changes some of an account's fields and leaves the rest as they are now, whoever else is writing. */
export function patchAccount(ctx: Context, id: string, fields: Partial<Account>): Account | undefined {
  return inTransaction(ctx, () => {
    const [account] = ACCOUNTS.select(ctx, "id = ?", id);
    return account && ACCOUNTS.put(ctx, { id }, { ...account, ...fields });
  });
}

/** The server refused this login. The account counts as dead until it has a new token or a request succeeds. */
export function markRejected(ctx: Context, account: Account): void {
  patchAccount(ctx, account.id, { rejected: account.login.fingerprint });
}

export function markWorking(ctx: Context, account: Account): void {
  if (account.rejected !== undefined) patchAccount(ctx, account.id, { rejected: undefined });
}
