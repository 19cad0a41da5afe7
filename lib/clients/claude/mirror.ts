// What an account's home shares with the default profile in Claude Code 2.1.358: files, and entries of .claude.json.

import type { JsonObject } from "../../core/json.ts";
import type { FolderLayout } from "../../core/shared-folder.ts";
import { shortHash } from "../../core/text.ts";

/** What a config folder holds, and which of it belongs to one account. */
export const CLAUDE_LAYOUT: FolderLayout = {
  private: [
    // The hidden files are the login, its locks and .claude.json, which names the account. Backups are of that file.
    /^\.|^backups$/,
    // Copies of either, which users make to change account by hand.
    /credentials|claude\.json/i,
    // An organization's rules for its own members.
    /^(policy-limits|remote-settings)\b/,
    // The server's answers to this account, and reports that are sent in its name.
    /^(cache|statsig|telemetry|state)$|-cache\.json$/,
    // Running sessions and their supervisor, which use the login of the folder that they are listed in.
    /^(sessions|jobs|shell-snapshots)$|^daemon\b/,
    // Shared through a setting, because the client compares the paths of plugins as text.
    /^plugins$/,
  ],
  // A conversation that moves to another account needs its backups for /rewind, its plan and its tasks.
  folders: ["projects", "skills", "agents", "commands", "file-history", "plans", "tasks", "session-env"],
  files: ["settings.json", "CLAUDE.md"],
  settings: /^(settings\.json|CLAUDE\.md)$/,
};

type ConfigEntry = { path: string[]; value: unknown };

const PREFERENCES = ["theme", "editorMode", "lastOnboardingVersion"];
const FOLDER_ANSWERS = [
  "hasTrustDialogAccepted",
  "enabledMcpjsonServers",
  "disabledMcpjsonServers",
  "disabledMcpServers",
];

/**
 * `config` with the source's MCP servers, trusted folders and look. What was copied follows the source, withdrawal
 * included. What the profile has set for itself stays; a hash of each copy, kept in the file, tells the two apart.
 */
export function withMirrored(config: JsonObject, source: JsonObject): JsonObject {
  const result = structuredClone(config);
  const copied = objectAt(config, ["overkitMirrored"]);
  const wanted = entriesOf(source);
  const own = entriesOf(config);
  for (const [key, entry] of own) {
    if (copied[key] !== hashOf(entry)) continue;
    own.delete(key);
    if (!wanted.has(key)) put(result, { ...entry, value: undefined });
  }
  const hashes: JsonObject = {};
  for (const [key, entry] of wanted) {
    if (own.has(key) && !Bun.deepEquals(own.get(key), entry)) continue;
    put(result, entry);
    hashes[key] = hashOf(entry);
  }
  return { ...result, overkitMirrored: hashes };
}

/** A sign-in from the command line leaves this unset, and the client would then ask for another. */
export function withOnboardingDone(config: JsonObject): JsonObject {
  return { ...config, hasCompletedOnboarding: true };
}

/**
 * Has the client keep its plugins in another profile's folder, however it is started. The plugin registry holds
 * absolute paths, so every profile must call that folder by the same name, which rules out a link.
 */
export function withPluginFolder(config: JsonObject, folder: string): JsonObject {
  return { ...config, env: { CLAUDE_CODE_PLUGIN_CACHE_DIR: folder, ...objectAt(config, ["env"]) } };
}

function entriesOf(config: JsonObject): Map<string, ConfigEntry> {
  const within = (...path: string[]): string[][] => Object.keys(objectAt(config, path)).map((name) => [...path, name]);
  const paths = [
    ...PREFERENCES.map((name) => [name]),
    ...within("mcpServers"),
    ...within("projects").flatMap((folder) => [
      ...FOLDER_ANSWERS.map((name) => [...folder, name]),
      ...within(...folder, "mcpServers"),
    ]),
  ];
  const entries = paths.map((path) => ({ path, value: objectAt(config, path.slice(0, -1))[path.at(-1) ?? ""] }));
  // The client writes `false` and empty lists for every folder it has been started in.
  const answered = entries.filter(({ value }) => (Array.isArray(value) ? value.length > 0 : value));
  return new Map(answered.map((entry) => [JSON.stringify(entry.path), entry]));
}

function hashOf(entry: ConfigEntry): string {
  return shortHash(JSON.stringify(entry.value), 12);
}

function objectAt(config: JsonObject, path: string[]): JsonObject {
  return path.reduce((parent, name) => {
    const child = Object.hasOwn(parent, name) ? parent[name] : undefined;
    return typeof child === "object" && child !== null ? (child as JsonObject) : {};
  }, config);
}

function put(parent: JsonObject, { path: [name = "", ...rest], value }: ConfigEntry): JsonObject {
  parent[name] = rest.length === 0 ? value : put(objectAt(parent, [name]), { path: rest, value });
  return parent;
}
