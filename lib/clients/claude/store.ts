// A profile's credential store in Claude Code 2.1.358: a 0600 file, and on macOS a keychain item that is read first.
import { existsSync, rmSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, removeUnfinishedWrites, writeAtomic } from "../../core/files.ts";
import { type JsonObject, parseJsonObject } from "../../core/json.ts";
import { shortHash } from "../../core/text.ts";
import { deleteKeychain, fitsKeychain, readKeychain, usesKeychain, writeKeychain } from "../../os/keychain.ts";
import { apiKeyOf, readGlobalConfig, updateLoginConfig, withApiKey } from "./global-config.ts";
import { type Login, parseLogin } from "./login.ts";
import { credentialsPath, type Profile } from "./profile.ts";

/** Logins to MCP servers and plugins share the store, but belong to the profile and not to the account. */
const PROFILE_KEYS = new Set(["mcpOAuth", "mcpOAuthClientConfig", "mcpXaaIdp", "mcpXaaIdpConfig", "pluginSecrets"]);

/** The profile's login, or nothing when it is signed out. A store that cannot be read is an error. */
export async function readLogin(ctx: Context, profile: Profile): Promise<Login | undefined> {
  const login = loginIn(await readStore(ctx, profile));
  const apiKey = login ? undefined : apiKeyOf(readGlobalConfig(profile));
  return apiKey ? parseLogin({ primaryApiKey: apiKey }) : login;
}

/** The part of a store's content that belongs to the account. */
export function loginIn(content: JsonObject): Login | undefined {
  return parseLogin(Object.fromEntries(Object.entries(content).filter(([key]) => !PROFILE_KEYS.has(key))));
}

/** Replaces the profile's login, or removes it, and keeps the rest of the store. The caller holds its locks. */
export async function writeLogin(ctx: Context, profile: Profile, login: Login | undefined): Promise<void> {
  const isKey = login?.form === "apiKey";
  const entries = Object.entries(await readStore(ctx, profile));
  if (isKey) await updateLoginConfig(ctx, profile, (config) => withApiKey(config, apiKeyOf(login.record)));
  const kept = Object.fromEntries(entries.filter(([key]) => PROFILE_KEYS.has(key)));
  await writeStore(ctx, profile, isKey ? kept : { ...login?.record, ...kept });
}

/** The store as it is written, and a name for where that is. */
export async function readStoreText(ctx: Context, profile: Profile): Promise<{ text?: string; place: string }> {
  const service = keychainService(profile);
  const item = usesKeychain(ctx) ? await readKeychain(ctx, service) : undefined;
  if (item !== undefined) return { text: item, place: `The keychain item "${service}"` };
  return { text: readText(credentialsPath(profile)), place: credentialsPath(profile) };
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
  const path = credentialsPath(profile);
  const service = keychainService(profile);
  const inKeychain = usesKeychain(ctx) && fitsKeychain(ctx, service, text);
  if (inKeychain) await writeKeychain(ctx, service, text);
  // Where a file lies beside the item, a session keeps its cached login until that file changes.
  // A link is replaced, as the client does, because its target would be a second reader of the token.
  if (!inKeychain || existsSync(path)) writeAtomic(path, text, { mode: 0o600, replaceLink: true });
  if (usesKeychain(ctx) && !inKeychain) await deleteKeychain(ctx, service);
}

export async function deleteStore(ctx: Context, profile: Profile): Promise<void> {
  if (usesKeychain(ctx)) await deleteKeychain(ctx, keychainService(profile));
  rmSync(credentialsPath(profile), { force: true });
  removeUnfinishedWrites(credentialsPath(profile));
}

function keychainService(profile: Profile): string {
  return `Claude Code-credentials${profile.isDefault ? "" : `-${shortHash(profile.dir.normalize("NFC"), 8)}`}`;
}
