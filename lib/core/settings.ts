// Declares settings and reads them. While config.toml has a mistake, the last good version of it applies.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "./context.ts";
import { KitError, unlessItFails } from "./errors.ts";
import { readText, writeAtomic } from "./files.ts";
import { isJsonObject, type JsonObject, parseJsonObject } from "./json.ts";
import { oneLine } from "./text.ts";
import { readToml, readValidSections } from "./toml.ts";

/** One key of a settings file. Each feature declares its own, beside the code that reads them. */
export type Setting<T = unknown> = {
  /** "section.name" */
  key: string;
  description: string;
  default: T;
  /** The values it takes, in words: "a number from 50 to 99.9". */
  range: string;
  /** Takes the value as TOML holds it or as a person types it. */
  schema: v.GenericSchema<unknown, T>;
  /** Its value is never quoted in an error, which may end up in a log or a bug report. */
  isSecret?: boolean;
};

/** A setting as a file has it. A bad value is given as it stands, with its problem. */
export type SettingState = Omit<Setting, "schema"> & { value: unknown; isSet: boolean; problem?: string };

type Basics<T> = Pick<Setting<T>, "key" | "description" | "default">;

const ON_WORDS = ["true", "on", "yes", "1"];
const OFF_WORDS = ["false", "off", "no", "0"];

// A bad value is replaced from the newest version that had a good one, which may be several edits back.
const VERSIONS_KEPT = 20;

const warned = new Set<string>();

export function switchSetting(basics: Basics<boolean>): Setting<boolean> {
  const word = v.pipe(v.unknown(), v.transform(String), v.toLowerCase(), v.picklist([...ON_WORDS, ...OFF_WORDS]));
  const schema = v.pipe(
    word,
    v.transform((typed) => ON_WORDS.includes(typed)),
  );
  return { ...basics, range: "true or false", schema };
}

export function numberSetting({ min, max, ...basics }: Basics<number> & { min: number; max: number }): Setting<number> {
  const typed = v.pipe(v.string(), v.decimal(), v.transform(Number));
  const schema = v.pipe(v.union([v.number(), typed]), v.number(), v.minValue(min), v.maxValue(max));
  return { ...basics, range: `a number from ${min} to ${max}`, schema };
}

export function choiceSetting<const T extends string>(
  spec: Basics<NoInfer<T>> & { choices: readonly T[] },
): Setting<T> {
  const { choices, ...basics } = spec;
  const schema = v.pipe(v.string(), v.toLowerCase(), v.picklist(choices));
  return { ...basics, range: choices.join(" or "), schema };
}

export function textSetting(basics: Basics<string>): Setting<string> {
  return { ...basics, range: "text", schema: v.string() };
}

/** The user's value, or the default. While the file or the value is bad, the last good one applies, with a warning. */
export function readSetting<T>(ctx: Context, setting: Setting<T>): T {
  try {
    const document = readToml(ctx.paths.settings);
    rememberSettings(ctx, document);
    return valueIn(ctx, document, setting);
  } catch (error) {
    const warning = `overkit: ${oneLine(fallbackWarning(error))}`;
    if (!warned.has(warning)) void ctx.notice(warning);
    warned.add(warning);
    return lastGoodValue(ctx, setting);
  }
}

/** The same for a command that must not fall back: a mistake in the file is an error. */
export function requireSetting<T>(ctx: Context, setting: Setting<T>): T {
  return valueIn(ctx, readToml(ctx.paths.settings), setting);
}

/** Checks a whole file against the settings that it may hold. It throws only if the file does not parse. */
export function readSettingsFile(
  path: string,
  settings: Setting[],
): { settings: SettingState[]; unknownKeys: string[] } {
  const document = readToml(path);
  const known = new Set(settings.map((setting) => JSON.stringify(storedPath(document, setting).path)));
  const unknownKeys = Object.entries(document)
    .flatMap(([section, table]) =>
      isJsonObject(table) ? Object.keys(table).map((name) => [section, name]) : [[section]],
    )
    .filter((parts) => !known.has(JSON.stringify(parts)))
    .map((parts) => parts.join("."));
  return { settings: settings.map((setting) => stateIn(document, setting)), unknownKeys };
}

export function settingState(ctx: Context, setting: Setting): SettingState {
  return stateIn(readToml(ctx.paths.settings), setting);
}

function stateIn(document: JsonObject, setting: Setting): SettingState {
  const { key, description, range } = setting;
  const stored = storedPath(document, setting).value;
  const isSet = stored !== undefined;
  const state = { key, value: stored ?? setting.default, isSet, default: setting.default, range, description };
  if (!isSet) return state;
  const { success, output } = v.safeParse(setting.schema, stored);
  return success ? { ...state, value: output } : { ...state, problem: badValue(setting, stored) };
}

/** A sentence about the first mistake in config.toml, if it has any. */
export function firstProblem(ctx: Context, settings: Setting[]): string | undefined {
  try {
    rememberSettings(ctx, readToml(ctx.paths.settings));
    for (const setting of settings) requireSetting(ctx, setting);
    // When every value is good, an older version is of no use, and may hold a secret that the user has taken out.
    const past = pastSettings(ctx);
    if (past.length > 1) savePastSettings(ctx, past.slice(0, 1));
    const [key] = readSettingsFile(ctx.paths.settings, settings).unknownKeys;
    return key && `${key} in ${ctx.paths.settings} is not a setting, and has no effect.`;
  } catch (error) {
    return fallbackWarning(error);
  }
}

function fallbackWarning(error: unknown): string {
  return `${(error as Error).message} The last good settings apply until you fix it.`;
}

function valueIn<T>(ctx: Context, document: JsonObject, setting: Setting<T>): T {
  const stored = storedPath(document, setting).value;
  return stored === undefined ? setting.default : checkSetting(setting, stored, ` in ${ctx.paths.settings}`);
}

function lastGoodValue<T>(ctx: Context, setting: Setting<T>): T {
  const past = pastSettings(ctx);
  // A file that was broken from the start has no good version, but a mistake in one section must not undo another.
  const versions =
    Object.keys(past[0] ?? {}).length > 0
      ? past
      : readValidSections(ctx.paths.settings).filter((section) => storedPath(section, setting).value !== undefined);
  for (const version of versions) {
    const { isSet, value, problem } = stateIn(version, setting);
    if (!isSet) break;
    if (!problem) return value as T;
  }
  return setting.default;
}

/** The setting's section and name as the document spells them, in any letter case, and its value there. */
export function storedPath(document: JsonObject, setting: Setting): { path: string[]; value: unknown } {
  const path: string[] = [];
  let value: unknown = document;
  for (const part of setting.key.split(".")) {
    const table = typeof value === "object" && value !== null ? (value as JsonObject) : {};
    const spelling = Object.keys(table).find((key) => key.toLowerCase() === part.toLowerCase()) ?? part;
    path.push(spelling);
    value = table[spelling];
  }
  return { path, value };
}

export function checkSetting<T>(setting: Setting<T>, value: unknown, where = ""): T {
  const result = v.safeParse(setting.schema, value);
  if (result.success) return result.output;
  throw new KitError("ConfigError", badValue(setting, value, where));
}

function badValue({ key, range, isSecret }: Setting, value: unknown, where = ""): string {
  return `${key}${where} must be ${range}${isSecret ? "" : `, not ${JSON.stringify(value)}`}.`;
}

/** The last versions of config.toml that parsed, newest first. */
function pastSettings(ctx: Context): JsonObject[] {
  const versions = parseJsonObject(readText(pastSettingsPath(ctx)))?.versions;
  return Array.isArray(versions) ? versions : [];
}

export function rememberSettings(ctx: Context, document: JsonObject): void {
  const past = pastSettings(ctx);
  if (JSON.stringify(document) !== JSON.stringify(past[0] ?? {})) savePastSettings(ctx, [document, ...past]);
}

function savePastSettings(ctx: Context, versions: JsonObject[]): void {
  // Install records whether it made the data folder, so reading a setting must not make it.
  if (!existsSync(ctx.paths.data)) return;
  const text = JSON.stringify({ versions: versions.slice(0, VERSIONS_KEPT) });
  // On a full disk the settings still apply, and the next reader tries again.
  unlessItFails(() => writeAtomic(pastSettingsPath(ctx), text, { mode: 0o600 }));
}

function pastSettingsPath(ctx: Context): string {
  return join(ctx.paths.data, "past-settings.json");
}
