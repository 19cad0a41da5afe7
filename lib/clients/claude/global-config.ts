// A profile's .claude.json: who it says is signed in, an API key, MCP servers and the folders the user has trusted.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { formatJson, type JsonObject, lenient, maybeText, parseJsonObject } from "../../core/json.ts";
import { requireOwnLocks } from "./locks.ts";
import { globalConfigPath, type Profile, twinOf } from "./profile.ts";

const IdentitySchema = v.looseObject({
  accountUuid: v.pipe(v.string(), v.nonEmpty()),
  organizationUuid: maybeText,
  emailAddress: maybeText,
  organizationName: maybeText,
});

const Projects = v.fallback(v.record(v.string(), lenient(v.object({ hasTrustDialogAccepted: v.boolean() }))), {});

/** `oauthAccount`, kept whole: with an incomplete one, some client commands spend a refresh token and lose the next. */
export type Identity = v.InferOutput<typeof IdentitySchema>;

export function readGlobalConfig(profile: Profile): JsonObject {
  const path = globalConfigPath(profile);
  const text = readText(path);
  const config = text === undefined ? {} : parseJsonObject(text);
  if (config) return config;
  const fix = `Fix it, or restore a copy from ${profile.dir}/backups.`;
  throw new KitError("ConfigError", `${path} is not a JSON object, so it was left alone.`, fix);
}

/** Rewrites the file if `change` alters it. The caller holds the profile's locks. */
export function updateGlobalConfig(profile: Profile, change: (config: JsonObject) => JsonObject): void {
  const config = readGlobalConfig(profile);
  const changed = change(config);
  // A home's file gets copies of the MCP servers, whose settings often hold keys too.
  const mode = apiKeyOf(changed) || !profile.isDefault ? 0o600 : undefined;
  if (!Bun.deepEquals(config, changed))
    writeAtomic(globalConfigPath(profile), formatJson(changed), { mode, beforeReplace: requireOwnLocks });
}

/** The same for a change of login, which the default profile's twin must show too, unless that would lose its API key. */
export async function updateLoginConfig(
  ctx: Context,
  profile: Profile,
  change: (config: JsonObject) => JsonObject,
): Promise<void> {
  const twin = twinOf(ctx, profile);
  const sharedKey = twin && apiKeyOf(readGlobalConfig(profile));
  updateGlobalConfig(profile, change);
  if (!twin) return;
  await quietly(ctx, "switch", () =>
    updateGlobalConfig(twin, (config) => ([undefined, sharedKey].includes(apiKeyOf(config)) ? change(config) : config)),
  );
}

export function identityOf(config: JsonObject): Identity | undefined {
  const parsed = v.safeParse(IdentitySchema, config.oauthAccount);
  if (!parsed.success) return undefined;
  // A field that is not text is left out. The others keep their order, since they are written back.
  const fields = Object.entries(config.oauthAccount as JsonObject).filter(([key]) => parsed.output[key] !== undefined);
  return Object.fromEntries(fields) as Identity;
}

export function withIdentity(config: JsonObject, identity: Identity | undefined): JsonObject {
  // The client's usage cache would outlive the account it describes.
  return { ...config, oauthAccount: identity, cachedUsageUtilization: undefined };
}

export function apiKeyOf(config: JsonObject): string | undefined {
  return typeof config.primaryApiKey === "string" && config.primaryApiKey ? config.primaryApiKey : undefined;
}

export function withApiKey(config: JsonObject, key: string | undefined): JsonObject {
  return { ...config, primaryApiKey: key };
}

/** When the client last had real usage figures from the server. It serves these again for about a minute. */
export function usageFetchedAt(config: JsonObject): number | undefined {
  return v.parse(lenient(v.object({ fetchedAtMs: v.number() })), config.cachedUsageUtilization)?.fetchedAtMs;
}

/** Whether the user has told the client to trust the folder, or one above it. */
export function isTrusted(config: JsonObject, folder: string): boolean {
  const projects = v.parse(Projects, config.projects);
  const covers = (path: string): boolean => folder === path || folder.startsWith(path.replace(/\/?$/, "/"));
  return Object.entries(projects).some(([path, project]) => project?.hasTrustDialogAccepted && covers(path));
}
