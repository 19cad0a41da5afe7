// Tells with one stat for each store whether anything has changed since the last reconcile.
import { apiKeyOf, readGlobalConfig } from "../../clients/claude/global-config.ts";
import { currentHashes } from "../../clients/claude/keychain-items.ts";
import { credentialsPath, defaultProfile, globalConfigPath, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { errorCode, unlessItFails } from "../../core/errors.ts";
import { fileStamp } from "../../core/files.ts";
import { shortHash } from "../../core/text.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { readFact, writeFact } from "./state.ts";

/** The default profile's config, then each profile's credentials, in the order of `allProfiles`. */
export type Stamp = { config: string; stores: string[]; keychain?: { config: string; items: string[][] } };

// A missing stamp means that a process may have crashed. This value marks a stamp that was dropped on purpose.
const DROPPED = "dropped";

export function takeStamp(profiles: Profile[]): Stamp {
  const config = profiles[0] ? fileStamp(globalConfigPath(profiles[0])) : "";
  return { config, stores: profiles.map(storeStamp) };
}

/** An unreadable home gets its error code as a stamp, so that the other accounts still work. */
export function storeStamp(profile: Profile): string {
  try {
    return fileStamp(credentialsPath(profile));
  } catch (error) {
    return errorCode(error);
  }
}

/**
 * The keychain has no stat, so its stamp is what a settle has read, written or taken over from the last one. What other
 * processes have read meanwhile must not count, because they have saved no renewal.
 */
export function keychainStamp(ctx: Context, items: string[][]): Stamp["keychain"] {
  return usesKeychain(ctx) ? { items, config: configLoginStamp(ctx) } : undefined;
}

/** Whether the stores are as the last reconcile left them. With a keychain, that takes one process. */
export async function isUnchanged(ctx: Context, profiles: Profile[]): Promise<boolean> {
  const [saved, now] = [savedStamp(ctx), takeStamp(profiles)];
  if (!saved || !Bun.deepEquals(saved.stores, now.stores)) return false;
  if (!usesKeychain(ctx)) return saved.config === now.config;
  if (saved.keychain?.config !== configLoginStamp(ctx)) return false;
  return Bun.deepEquals(saved.keychain.items.flat(), await currentHashes(ctx, profiles));
}

// The client rewrites its config on every turn, and reading every item afresh is slow, so only its login counts here.
function configLoginStamp(ctx: Context): string {
  const config = unlessItFails(() => readGlobalConfig(defaultProfile(ctx)));
  return shortHash(JSON.stringify([config?.oauthAccount, config && apiKeyOf(config)]), 16);
}

export function savedStamp(ctx: Context): Stamp | undefined {
  const stamp = readFact<Stamp | typeof DROPPED>(ctx, "stamp");
  return stamp === DROPPED ? undefined : stamp;
}

/** With no stamp, the next command reconciles in full. */
export function saveStamp(ctx: Context, stamp: Stamp | undefined): void {
  writeFact(ctx, "stamp", stamp);
}

/** Whether the process that dropped the stamp may have left locks or unfinished writes behind. */
export function mayHaveCrashed(ctx: Context): boolean {
  return readFact(ctx, "stamp") === undefined;
}

export function ruleOutCrash(ctx: Context): void {
  if (mayHaveCrashed(ctx)) writeFact(ctx, "stamp", DROPPED);
}
