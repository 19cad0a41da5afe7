// Who is registered and who is live, as the last reconcile left it.
import type { Identity } from "../../clients/claude/global-config.ts";
import { defaultProfile, folderOf, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { type Account, homeOf } from "./account.ts";
import { savedStamp } from "./stamp.ts";
import { inTransaction, readFact, STATE, stateDatabase, writeFact } from "./state.ts";

export type Roster = {
  /** In order of number. */
  accounts: Account[];
  /** The account in the default profile. */
  live?: Account;
  /** Set when the default profile holds a login that is not registered. */
  unregisteredEmail?: string;
  /** When the default profile last changed hands. */
  liveSince: number;
};

export type LiveFact = { id?: string; unregisteredEmail?: string; since: number };

export function readRoster(ctx: Context): Roster {
  const rows = stateDatabase(ctx).query<{ record: string }, []>("SELECT record FROM accounts").all();
  const accounts = rows.map((row): Account => JSON.parse(row.record)).sort((one, other) => one.number - other.number);
  const fact = readFact<LiveFact>(ctx, "live");
  const live = accounts.find((account) => account.id === fact?.id);
  return { accounts, live, unregisteredEmail: fact?.unregisteredEmail, liveSince: fact?.since ?? 0 };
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
  const query = stateDatabase(ctx).query<{ identity: string }, [string]>("SELECT identity FROM accounts WHERE id = ?");
  return JSON.parse(query.get(id)?.identity ?? "null") ?? undefined;
}

export function writeIdentity(ctx: Context, id: string, identity: Identity | undefined): void {
  stateDatabase(ctx).run("UPDATE accounts SET identity = ? WHERE id = ?", [JSON.stringify(identity ?? null), id]);
}

/** Changes some of an account's fields and leaves the rest as they are now, whoever else is writing. */
export function patchAccount(ctx: Context, id: string, fields: Partial<Account>): Account | undefined {
  return inTransaction(ctx, () => {
    const database = stateDatabase(ctx);
    const row = database.query<{ record: string }, [string]>("SELECT record FROM accounts WHERE id = ?").get(id);
    if (!row) return undefined;
    const account: Account = { ...JSON.parse(row.record), ...fields };
    database.run("UPDATE accounts SET record = ? WHERE id = ?", [JSON.stringify(account), id]);
    return account;
  });
}

/** The server refused this login. The account counts as dead until it has a new token or a request succeeds. */
export function markRejected(ctx: Context, account: Account): void {
  patchAccount(ctx, account.id, { rejected: account.login.fingerprint });
}

export function markWorking(ctx: Context, account: Account): void {
  if (account.rejected !== undefined) patchAccount(ctx, account.id, { rejected: undefined });
}

// The roster for a hook or a render: the same facts, without opening the database while it is unchanged.

/** With the stores' stamps as the last reconcile left them. */
export function glanceAtRoster(ctx: Context): Roster & { stores?: string[] } {
  const read = cachedRead(ctx, STATE.name, "roster", () => ({ ...readRoster(ctx), stores: savedStamp(ctx)?.stores }));
  return { ...read, live: read.accounts.find(({ id }) => id === read.live?.id) };
}
