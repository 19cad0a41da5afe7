// The last few versions of config.toml that could be parsed, so that a mistake in the file changes no setting.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "./context.ts";
import { readText, writeAtomic } from "./files.ts";
import { type JsonObject, parseJsonObject } from "./json.ts";

// A bad value is replaced from the newest version that had a good one, which may be several edits back.
const VERSIONS_KEPT = 20;

/** Newest first. */
export function pastSettings(ctx: Context): JsonObject[] {
  const versions = parseJsonObject(readText(pastSettingsPath(ctx)))?.versions;
  return Array.isArray(versions) ? versions : [];
}

export function rememberSettings(ctx: Context, document: JsonObject): void {
  const past = pastSettings(ctx);
  if (JSON.stringify(document) !== JSON.stringify(past[0] ?? {})) save(ctx, [document, ...past]);
}

/** For when every value is good: an older version is then of no use, and may hold a secret that the user took out. */
export function forgetOlderSettings(ctx: Context): void {
  const past = pastSettings(ctx);
  if (past.length > 1) save(ctx, past.slice(0, 1));
}

function save(ctx: Context, versions: JsonObject[]): void {
  // Install records whether it made the data folder, so reading a setting must not make it.
  if (!existsSync(ctx.paths.data)) return;
  try {
    writeAtomic(pastSettingsPath(ctx), JSON.stringify({ versions: versions.slice(0, VERSIONS_KEPT) }), { mode: 0o600 });
  } catch {
    // On a full disk the settings still apply, and the next reader tries again.
  }
}

function pastSettingsPath(ctx: Context): string {
  return join(ctx.paths.data, "past-settings.json");
}
