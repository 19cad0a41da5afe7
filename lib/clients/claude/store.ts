// A profile's credential store in Claude Code 2.1.358: a 0600 file, or on macOS a keychain item. A Mac client works from
// the file where there is no item, and where the keychain is out of its reach, as over ssh.

import { existsSync, rmSync, utimesSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, removeUnfinishedWrites, unlessMissing, writeAtomic } from "../../core/files.ts";
import { type JsonObject, parseJsonObject } from "../../core/json.ts";
import { KeychainOutOfReach, usesKeychain } from "../../os/keychain.ts";
import { apiKeyOf, readGlobalConfig, updateLoginConfig, withApiKey } from "./global-config.ts";
import { apiKeyItem, isKnownItem, loginItem, readItem, writeItem } from "./keychain-items.ts";
import { requireOwnLocks } from "./locks.ts";
import { type Login, parseLogin } from "./login.ts";
import { credentialsPath, defaultProfile, type Profile } from "./profile.ts";

/** Logins to MCP servers and plugins share the store, but belong to the profile and not to the account. */
const PROFILE_KEYS = new Set(["mcpOAuth", "mcpOAuthClientConfig", "mcpXaaIdp", "mcpXaaIdpConfig", "pluginSecrets"]);

/** The profile's login, or nothing when it is signed out. A store that cannot be read is an error. */
export async function readLogin(ctx: Context, profile: Profile): Promise<Login | undefined> {
  const login = loginIn(await readStore(ctx, profile));
  const apiKey = login ? undefined : ((await readConsoleKey(ctx, profile)) ?? apiKeyOf(readGlobalConfig(profile)));
  return apiKey ? parseLogin({ primaryApiKey: apiKey }) : login;
}

/** The part of a store's content that belongs to the account. */
export function loginIn(content: JsonObject): Login | undefined {
  return parseLogin(Object.fromEntries(Object.entries(content).filter(([key]) => !PROFILE_KEYS.has(key))));
}

/** Replaces the profile's login, or removes it, and keeps the rest of the store. The caller holds its locks. */
export async function writeLogin(ctx: Context, profile: Profile, login: Login | undefined): Promise<void> {
  const isKey = login?.form === "apiKey";
  const kept = profilePart(await readStore(ctx, profile));
  if (isKey) {
    await updateLoginConfig(ctx, profile, (config) => withApiKey(config, apiKeyOf(login.record)));
    await removeConsoleKey(ctx, profile);
  }
  await writeStore(ctx, profile, isKey ? kept : { ...login?.record, ...kept });
}

/** The API key that a sign-in to the Console has left in the keychain. The client prefers it to one in its config. */
export async function readConsoleKey(ctx: Context, profile: Profile): Promise<string | undefined> {
  return await unlessWorkingFromFile(ctx, profile, () => readItem(ctx, apiKeyItem(profile)));
}

/** Removes the key that `readConsoleKey` has found. */
export async function removeConsoleKey(ctx: Context, profile: Profile): Promise<void> {
  requireOwnLocks();
  if (isKnownItem(ctx, apiKeyItem(profile))) await writeItem(ctx, apiKeyItem(profile), undefined);
}

/** The login in a file beside the profile's keychain item. Only sessions that cannot reach the keychain use it. */
export function readLoginBesideItem(ctx: Context, profile: Profile): Login | undefined {
  if (!usesKeychain(ctx) || !isKnownItem(ctx, loginItem(profile))) return undefined;
  return loginIn(parseJsonObject(readText(fileOf(ctx, profile))) ?? {});
}

export function writeLoginBesideItem(ctx: Context, profile: Profile, login: Login | undefined): void {
  const kept = profilePart(parseJsonObject(readText(fileOf(ctx, profile))) ?? {});
  writeFile(ctx, profile, JSON.stringify({ ...login?.record, ...kept }));
}

/** The store as it is written, and a name for where that is. */
export async function readStoreText(ctx: Context, profile: Profile): Promise<{ text?: string; place: string }> {
  const item = await readLoginItem(ctx, profile);
  if (item !== undefined) return { text: item, place: `The keychain item "${loginItem(profile)}"` };
  return { text: readText(fileOf(ctx, profile)), place: fileOf(ctx, profile) };
}

export async function readStore(ctx: Context, profile: Profile): Promise<JsonObject> {
  const { text, place } = await readStoreText(ctx, profile);
  const content = text === undefined ? {} : parseJsonObject(text);
  if (content) return content;
  const fix = "Move it away, then run: cswap switch <account> --force";
  throw new KitError("CredentialError", `${place} is not a JSON object, so it was left alone.`, fix);
}

export async function writeStore(ctx: Context, profile: Profile, content: JsonObject): Promise<void> {
  const text = JSON.stringify(content);
  const path = fileOf(ctx, profile);
  const isFile = existsSync(path) && (await readLoginItem(ctx, profile)) === undefined;
  if (isFile || !(await writeLoginItem(ctx, profile, text))) return writeFile(ctx, profile, text);
  // claude-swap reports that a session keeps its cached item until the time of a file beside it changes.
  unlessMissing(() => utimesSync(path, new Date(), new Date()));
}

/** Writes a store that no client reads. One that is a file goes to the keychain, if the default profile's login is there. */
export async function writeOwnStore(ctx: Context, profile: Profile, content: JsonObject): Promise<void> {
  const isStray = isKnownItem(ctx, loginItem(defaultProfile(ctx))) && existsSync(fileOf(ctx, profile));
  if (isStray && (await writeLoginItem(ctx, profile, JSON.stringify(content))))
    rmSync(fileOf(ctx, profile), { force: true });
  else await writeStore(ctx, profile, content);
}

export async function deleteStore(ctx: Context, profile: Profile): Promise<void> {
  await writeLoginItem(ctx, profile, undefined);
  rmSync(fileOf(ctx, profile), { force: true });
  removeUnfinishedWrites(fileOf(ctx, profile));
}

/** Deletes a profile of overkit's own, with its store. */
export async function deleteProfile(ctx: Context, profile: Profile): Promise<void> {
  await deleteStore(ctx, profile);
  rmSync(profile.dir, { recursive: true, force: true });
}

function readLoginItem(ctx: Context, profile: Profile): Promise<string | undefined> {
  return unlessWorkingFromFile(ctx, profile, () => readItem(ctx, loginItem(profile)));
}

/** Returns nothing where the profile works from its file. */
function writeLoginItem(ctx: Context, profile: Profile, text: string | undefined): Promise<true | undefined> {
  requireOwnLocks();
  return unlessWorkingFromFile(ctx, profile, () => writeItem(ctx, loginItem(profile), text).then(() => true as const));
}

// A keychain that is out of reach is no failure for a profile that has no item, if it or the default profile is known
// to work from a file. Otherwise it is one, or a login that is merely locked away would be taken for signed out.
async function unlessWorkingFromFile<T>(ctx: Context, profile: Profile, use: () => Promise<T>): Promise<T | undefined> {
  if (!usesKeychain(ctx)) return undefined;
  try {
    return await use();
  } catch (error) {
    const hasItem = (one: Profile): boolean => isKnownItem(ctx, loginItem(one));
    const hasOnlyFile = (one: Profile): boolean => !hasItem(one) && existsSync(fileOf(ctx, one));
    const isFileInUse = !hasItem(profile) && [profile, defaultProfile(ctx)].some(hasOnlyFile);
    if (!(error instanceof KeychainOutOfReach && isFileInUse)) throw error;
  }
}

// A link is replaced, as the client does, because its target would be a second reader of the token.
function writeFile(ctx: Context, profile: Profile, text: string): void {
  writeAtomic(fileOf(ctx, profile), text, { mode: 0o600, replaceLink: true, beforeReplace: requireOwnLocks });
}

// When the tests run the macOS branches on Linux, the Linux client's file plays the keychain item.
function fileOf(ctx: Context, profile: Profile): string {
  return credentialsPath(profile) + (ctx.env.OVERKIT_MAC_STAND_IN ? ".mac" : "");
}

function profilePart(content: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(content).filter(([key]) => PROFILE_KEYS.has(key)));
}
