import { callerProfile, defaultProfile } from "../../clients/claude/profile.ts";
import { readLogin } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { type Account, resolveAccount } from "./account.ts";
import { accountOfProfile, allProfiles, type Roster, readRoster } from "./roster.ts";
import { isUnchanged, savedStamp, saveStamp, storeStamp } from "./stamp.ts";

const COMMAND_WAIT_MS = 2000;

/**
 * The accounts, after repairing whatever has changed in the stores. Everything that needs logins starts here.
 * If a client is in mid-refresh, the repair is left to the next caller.
 */
export async function reconcile(ctx: Context, waitMs = COMMAND_WAIT_MS): Promise<Roster> {
  const roster = readRoster(ctx);
  return (await needsRepair(ctx, roster)) ? await repair(ctx, waitMs) : roster;
}

async function needsRepair(ctx: Context, roster: Roster): Promise<boolean> {
  // The cause of an unreadable store, such as a permission, can be fixed without changing the store's stamp.
  const needsLook = roster.accounts.some(({ login }) => login.presence === "unreadable");
  return needsLook || !(await isUnchanged(ctx, allProfiles(ctx, roster)));
}

/**
 * The same for a render or a hook with nothing to say. It never waits, ignores the config file that the client rewrites
 * on every turn, and looks only at the stores of the live account and the caller's. Other homes, and the keychain, which
 * has no cheap stat, are left to the background refresh.
 */
export async function reconcileQuietly(ctx: Context): Promise<Roster> {
  const roster = readRoster(ctx);
  if (usesKeychain(ctx)) return roster;
  const stores = savedStamp(ctx)?.stores;
  const watched = [roster.live, accountOfProfile(roster, callerProfile(ctx))].map((account) => account?.home);
  const isCurrent = allProfiles(ctx, roster).every(
    (profile, index) =>
      !(profile.isDefault || watched.includes(profile.dir)) || stores?.[index] === storeStamp(profile),
  );
  return isCurrent ? roster : await repair(ctx, 0);
}

/** Throws the reason, with its remedy, if a keychain that is locked or out of reach keeps the live account from changing. */
export async function requireKeychain(ctx: Context, { live }: Roster): Promise<void> {
  if (usesKeychain(ctx) && live?.login.presence === "unreadable") await readLogin(ctx, defaultProfile(ctx));
}

async function repair(ctx: Context, waitMs: number): Promise<Roster> {
  // Loaded here because a hook or a render seldom has anything to repair.
  const [{ tryExclusively }, { settleExclusively }] = await Promise.all([
    import("./exclusive.ts"),
    import("./settle.ts"),
  ]);
  const seen = savedStamp(ctx);
  // Whoever holds the mutex now may leave nothing to repair, and a repair starts a process for each keychain item.
  const isStillNeeded = async (): Promise<boolean> =>
    Bun.deepEquals(savedStamp(ctx), seen) || (await needsRepair(ctx, readRoster(ctx)));
  await tryExclusively(
    ctx,
    waitMs,
    async (lock) => (await isStillNeeded()) && (await settleExclusively(ctx, lock)),
    (settled) => settled && saveStamp(ctx, settled.stamp),
  );
  return readRoster(ctx);
}

export const ACCOUNT_ARGUMENT = {
  account: { type: "positional", required: true, description: "A number, alias or email, or the start of one" },
} as const;

export async function namedAccount(ctx: Context, typed: string): Promise<Account> {
  return resolveAccount((await reconcile(ctx)).accounts, typed);
}
