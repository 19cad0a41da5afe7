import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { readSetting, textSetting } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";
import { type Account, accountHandle, clientOf, type LoginFacts, matchAccounts } from "../logins/account.ts";
import { readRoster } from "../logins/roster.ts";

export const JOINED_POOLS = textSetting({
  key: "pools.join",
  description: 'Pools that automatic choice may cross, each named by one of its accounts: "work+personal", or "all"',
  default: "",
});

export const PERSONAL_POOL = "personal";

const PERSONAL_PLANS = new Set(["pro", "max", "ultra", "free"]);

/** Personal plans form one pool and each team or enterprise organization its own, as does an unknown plan. */
export function poolOf(
  account: Pick<Account, "id" | "organizationUuid"> & { login: Pick<LoginFacts, "subscription"> },
): string {
  return isPersonalPlan(account.login.subscription) ? PERSONAL_POOL : account.organizationUuid || account.id;
}

export function isPersonalPlan(subscription: string | null | undefined): boolean {
  return PERSONAL_PLANS.has(subscription ?? "");
}

/** The pools that work on this account may be moved to automatically: its own, and those the user has joined to it. */
export function poolsFor(ctx: Context, account: Account): string[] {
  const joins = readSetting(ctx, JOINED_POOLS);
  return joins ? joinedPools(joins, readRoster(ctx).accounts, account) : [poolOf(account)];
}

/** `joins` is groups of account names, with `+` inside a group and commas between groups. */
export function joinedPools(joins: string, accounts: Account[], account: Account): string[] {
  const members = (names: string[]): Account[] => names.flatMap((name) => memberNamed(accounts, name) ?? []);
  const groups = joinsAll(joins) ? [accounts] : namesIn(joins).map(members);
  const own = poolOf(account);
  const joined = groups.map((group) => group.map(poolOf)).filter((pools) => pools.includes(own));
  return [...new Set([own, ...joined.flat()])];
}

/** The names that fit no account, or several, and so join nothing. */
export function unmatchedJoinNames(joins: string, accounts: Account[]): string[] {
  return namesIn(joins).flatMap((names) => names.filter((name) => !memberNamed(accounts, name)));
}

/**
 * Rewrites the setting after an account is removed, renamed or renumbered, so that it joins the same pools as before.
 * An outdated name could otherwise match an account in another pool.
 */
export async function updateJoins(ctx: Context, before: Account[]): Promise<void> {
  const joins = readSetting(ctx, JOINED_POOLS);
  const updated = renamedJoins(joins, before, readRoster(ctx).accounts);
  if (updated === joins) return;
  try {
    // Hooks and the statusline load this file on every turn, and have no use for the TOML editor.
    const { saveSetting } = await import("../../core/save-setting.ts");
    await saveSetting(ctx, JOINED_POOLS, updated || undefined);
    await ctx.notice(`${JOINED_POOLS.key} is now "${oneLine(updated)}".`);
  } catch (error) {
    await ctx.notice(oneLine(`Set ${JOINED_POOLS.key} to "${updated}" yourself. ${describeError(error)}`));
  }
}

function renamedJoins(joins: string, before: Account[], after: Account[]): string {
  const rename = (name: string): string[] => {
    const [was, is] = [memberNamed(before, name), memberNamed(after, name)];
    if (was?.id === is?.id) return [name];
    // An ambiguous name joined nothing. It is dropped, so that it has no effect once it matches only one account.
    if (!was) return matchAccounts(before, name).length > 0 ? [] : [name];
    const successor = after.find(({ id }) => id === was.id) ?? after.find((other) => poolOf(other) === poolOf(was));
    return successor ? [accountHandle(successor)] : [];
  };
  const groups = namesIn(joins).map((names) => names.flatMap(rename));
  if (Bun.deepEquals(groups, namesIn(joins))) return joins;
  return groups.flatMap((names) => (names.length > 1 ? names.join("+") : [])).join(", ");
}

function joinsAll(joins: string): boolean {
  return joins.trim().toLowerCase() === "all";
}

function namesIn(joins: string): string[][] {
  return joinsAll(joins) ? [] : joins.split(",").map((group) => group.split("+").flatMap((name) => name.trim() || []));
}

function memberNamed(accounts: Account[], name: string): Account | undefined {
  const matches = matchAccounts(accounts, name);
  return matches.length === 1 ? matches[0] : undefined;
}

/** An account that belongs to no pool passes. */
export function fitsPools(account: Account, pools: string[]): boolean {
  return !hasPool(account) || pools.includes(poolOf(account));
}

/** Pools are Claude's. Whether work may go to another vendor is the user's choice for each job or folder. */
export function hasPool(account: Pick<Account, "id">): boolean {
  return clientOf(account) === "claude";
}
