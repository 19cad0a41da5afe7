import type { Account, LoginFacts } from "../accounts/account.ts";
import { resolveAccount } from "../accounts/resolve.ts";
import { readRoster } from "../accounts/roster.ts";
import type { Context } from "../core/context.ts";
import { describeError, KitError } from "../core/errors.ts";
import { readSetting, textSetting } from "../core/settings.ts";

export const JOINED_POOLS = textSetting({
  key: "pools.join",
  description: 'Pools that automatic choice may cross, each named by one of its accounts: "work+personal", or "all"',
  default: "",
});

const PERSONAL_PLANS = new Set(["pro", "max", "ultra", "free"]);

/** Personal plans form one pool and each team or enterprise organization its own. So does whatever is in doubt. */
export function poolOf(
  account: Pick<Account, "id" | "organizationUuid"> & { login: Pick<LoginFacts, "subscription"> },
): string {
  return PERSONAL_PLANS.has(account.login.subscription ?? "") ? "personal" : account.organizationUuid || account.id;
}

/** The pools that work on this account may be moved to automatically: its own, and those the user has joined to it. */
export function poolsFor(ctx: Context, account: Account): string[] {
  const joins = readSetting(ctx, JOINED_POOLS);
  return joins ? joinedPools(joins, readRoster(ctx).accounts, account) : [poolOf(account)];
}

/** `joins` is groups of account names, with `+` inside a group and commas between groups. */
export function joinedPools(joins: string, accounts: Account[], account: Account): string[] {
  const groups =
    joins.trim().toLowerCase() === "all" ? [accounts] : joins.split(",").map((group) => members(group, accounts));
  const own = poolOf(account);
  const joined = groups.map((group) => group.map(poolOf)).filter((pools) => pools.includes(own));
  return [...new Set([own, ...joined.flat()])];
}

function members(group: string, accounts: Account[]): Account[] {
  try {
    return group.split("+").flatMap((name) => (name.trim() ? [resolveAccount(accounts, name)] : []));
  } catch (error) {
    throw new KitError("ConfigError", `${JOINED_POOLS.key}: ${describeError(error)}`);
  }
}
