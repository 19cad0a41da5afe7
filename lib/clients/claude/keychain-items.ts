// Claude Code's items in the macOS keychain. overkit notes a hash of each item that it has seen. The notes tell an item
// that is out of reach from one that never existed, and let one process find out whether any item has changed.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { shortHash } from "../../core/text.ts";
import { deleteKeychain, readKeychain, readKeychainItems, writeKeychain } from "../../os/keychain.ts";
import { fingerprint } from "./login.ts";
import type { Profile } from "./profile.ts";

export function loginItem(profile: Profile): string {
  return `Claude Code-credentials${suffixOf(profile)}`;
}

/** Where a sign-in to the Console leaves its API key. */
export function apiKeyItem(profile: Profile): string {
  return `Claude Code${suffixOf(profile)}`;
}

export async function readItem(ctx: Context, service: string): Promise<string | undefined> {
  const value = await readKeychain(ctx, service);
  note(ctx, service, value);
  return value;
}

export async function writeItem(ctx: Context, service: string, value: string | undefined): Promise<void> {
  await (value === undefined ? deleteKeychain(ctx, service) : writeKeychain(ctx, service, value));
  note(ctx, service, value);
}

/** Whether the item existed when the keychain was last within reach. */
export function isKnownItem(ctx: Context, service: string): boolean {
  return existsSync(notePath(ctx, service));
}

/** A hash of each of the profile's items that exists, as any process last read or wrote it. */
export function knownHashes(ctx: Context, profile: Profile): string[] {
  return itemsOf(profile).flatMap((service) => readText(notePath(ctx, service)) ?? []);
}

/** The same as they are now. */
export async function currentHashes(ctx: Context, profiles: Profile[]): Promise<string[]> {
  return (await readKeychainItems(ctx, profiles.flatMap(itemsOf))).map(fingerprint);
}

function itemsOf(profile: Profile): string[] {
  return [loginItem(profile), ...(profile.isDefault ? [apiKeyItem(profile)] : [])];
}

function note(ctx: Context, service: string, value: string | undefined): void {
  const path = notePath(ctx, service);
  if (value === undefined) rmSync(path, { force: true });
  // Looking at a login must not make the data folder.
  else if (readText(path) !== fingerprint(value) && existsSync(ctx.paths.data))
    writeAtomic(path, fingerprint(value), { mode: 0o600, durable: false });
}

function notePath(ctx: Context, service: string): string {
  return join(ctx.paths.data, "keychain", service);
}

function suffixOf(profile: Profile): string {
  return profile.isDefault && !profile.isNamed ? "" : `-${shortHash(profile.dir.normalize("NFC"), 8)}`;
}
