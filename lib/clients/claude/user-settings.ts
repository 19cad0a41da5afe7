// The keys of a settings.json that overkit reads, in Claude Code 2.1.358.
import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { listFolder, unlessMissing } from "../../core/files.ts";
import { lenient, maybeFlag, maybeText, parseJson, parseJsonObject } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";
import { flagValues } from "./flags.ts";
import { defaultProfile, type Profile } from "./profile.ts";

const list = lenient(v.array(v.string()));
const Settings = v.object({
  apiKeyHelper: maybeText,
  autoContinueAtUsageLimit: maybeFlag,
  disableAllHooks: maybeFlag,
  /** A plugin in the skills folder is called "<name>@skills-dir" here. */
  enabledPlugins: lenient(v.record(v.string(), v.unknown())),
  model: maybeText,
  statusLine: lenient(v.object({ command: v.string() })),
  env: lenient(v.record(v.string(), lenient(v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.toString())))),
  permissions: lenient(v.object({ allow: list, additionalDirectories: list, deny: list, ask: list })),
  sandbox: lenient(
    v.looseObject({
      enabled: maybeFlag,
      filesystem: lenient(v.looseObject({ denyRead: list, denyWrite: list })),
      network: lenient(v.looseObject({ deniedDomains: list })),
    }),
  ),
});

type Settings = v.InferOutput<typeof Settings>;

export function userSettingsPath(profile: Profile): string {
  return `${profile.dir}/settings.json`;
}

export function projectSettingsPaths(folder: string): string[] {
  return ["settings.json", "settings.local.json"].map((name) => `${folder}/.claude/${name}`);
}

/** The files that a session in the folder reads, the most local first. */
export function settingsPaths(profile: Profile, folder: string | undefined): string[] {
  return [userSettingsPath(profile), ...(folder ? projectSettingsPaths(folder) : [])].reverse();
}

/** An organization's files, which outrank all other settings, the strongest first. */
export function managedSettingsPaths(ctx: Context): string[] {
  const folder = ctx.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
  const dropIns = unlessItFails(() => listFolder(`${folder}/managed-settings.d`)) ?? [];
  const names = dropIns.filter((name) => /^[^.].*\.json$/.test(name)).sort();
  return [`${folder}/managed-settings.json`, ...names.map((name) => `${folder}/managed-settings.d/${name}`)].reverse();
}

/** All the settings of a session that starts in the folder with these arguments, the strongest first. */
export function sessionSettings(
  ctx: Context,
  profile: Profile,
  folder: string | undefined,
  argv: string[] = [],
): Settings[] {
  // What overkit cannot read, the client cannot either. Reading a pipe would block.
  const read = (path: string): string | undefined =>
    unlessItFails(() => (statSync(path, { throwIfNoEntry: false })?.isFile() ? readSettingsText(path) : undefined));
  const given = flagValues(argv, "--settings").map((value) =>
    value.trimStart().startsWith("{") ? value : read(expandPath(value, ctx.paths.home, folder ?? ctx.cwd)),
  );
  const texts = [
    ...managedSettingsPaths(ctx).map(read),
    ...given.reverse(),
    ...settingsPaths(profile, folder).map(read),
  ];
  return texts.flatMap((text) => (text ? parseSettings(text) : []));
}

export function readSettings(path: string): Settings {
  return parseSettings(readSettingsText(path));
}

export function parseSettings(text: string | undefined): Settings {
  return parseJson(Settings, text) ?? {};
}

export function readUserSettings(profile: Profile): Settings {
  return readSettings(userSettingsPath(profile));
}

export function disablesHooks(path: string): boolean {
  const { disableAllHooks, enabledPlugins } = readSettings(path);
  return disableAllHooks === true || enabledPlugins?.["overkit@skills-dir"] === false;
}

/** The model that the user has chosen for new sessions, if any. `/model` saves its choice in settings.json. */
export function defaultModel(ctx: Context): string | undefined {
  return ctx.env.ANTHROPIC_MODEL || readUserSettings(defaultProfile(ctx)).model;
}

/** The client also obeys a settings file in the UTF-16 that PowerShell writes, and none with a comment or a trailing comma. */
export function readSettingsText(path: string): string | undefined {
  const bytes = unlessMissing(() => readFileSync(path));
  return bytes?.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8").replace(/^\ufeff/, "");
}

/** The warning for a settings.json that the client silently ignores. */
export function whyIgnored(profile: Profile): string | undefined {
  const path = userSettingsPath(profile);
  const text = readSettingsText(path);
  if (!text?.trim() || parseJsonObject(text)) return undefined;
  return `${path} is not plain JSON, so Claude Code uses none of it, the statusline included.`;
}
