import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "./context.ts";
import { KitError } from "./errors.ts";
import { readSmallText, readText, writeAtomic } from "./files.ts";
import { isJsonObject, type JsonObject, parseJsonObject } from "./json.ts";
import { oneLine } from "./text.ts";

/** One key of config.toml. Each job declares its own, beside the code that reads them. */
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

type Basics<T> = Pick<Setting<T>, "key" | "description" | "default">;

const MAX_TOML_BYTES = 1024 * 1024;
const SWITCH_WORDS: Record<string, boolean> = {
  true: true,
  on: true,
  yes: true,
  1: true,
  false: false,
  off: false,
  no: false,
  0: false,
};

const warned = new Set<string>();

// The schemas are lazy because a hook loads many settings, and checks only the few that the user has set.
export function switchSetting(basics: Basics<boolean>): Setting<boolean> {
  const toSwitch = (value: unknown): unknown => SWITCH_WORDS[String(value).toLowerCase()];
  const schema = v.lazy(() => v.pipe(v.unknown(), v.transform(toSwitch), v.boolean()));
  return { ...basics, range: "true or false", schema };
}

export function numberSetting(basics: Basics<number>, min: number, max: number): Setting<number> {
  const schema = v.lazy(() => {
    const typed = v.pipe(v.string(), v.decimal(), v.transform(Number));
    return v.pipe(v.union([v.number(), typed]), v.number(), v.minValue(min), v.maxValue(max));
  });
  return { ...basics, range: `a number from ${min} to ${max}`, schema };
}

export function choiceSetting<const T extends string>(basics: Basics<NoInfer<T>>, choices: readonly T[]): Setting<T> {
  const schema = v.lazy(() => v.pipe(v.string(), v.toLowerCase(), v.picklist(choices)));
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

/** The same for a command that is about the file itself, where a mistake in it is an error. */
export function requireSetting<T>(ctx: Context, setting: Setting<T>): T {
  return valueIn(ctx, readToml(ctx.paths.settings), setting);
}

export function fallbackWarning(error: unknown): string {
  return `${(error as Error).message} The last good settings apply until you fix it.`;
}

function valueIn<T>(ctx: Context, document: JsonObject, setting: Setting<T>): T {
  const stored = storedPath(document, setting).value;
  return stored === undefined ? setting.default : checkSetting(setting, stored, ` in ${ctx.paths.settings}`);
}

function lastGoodValue<T>(ctx: Context, setting: Setting<T>): T {
  const past = pastSettings(ctx);
  const versions = Object.keys(past[0] ?? {}).length > 0 ? past : [soundSection(ctx, setting)];
  for (const version of versions) {
    const { value } = storedPath(version, setting);
    if (value === undefined) break;
    const result = v.safeParse(setting.schema, value);
    if (result.success) return result.output;
  }
  return setting.default;
}

// A file that was broken from the start has no good version, but a mistake in one section must not undo another.
function soundSection(ctx: Context, setting: Setting): JsonObject {
  const orNothing = <T>(read: () => T): T | undefined => {
    try {
      return read();
    } catch {
      return undefined;
    }
  };
  const path = ctx.paths.settings;
  const sections = orNothing(() => readSmallText(path, MAX_TOML_BYTES))?.split(/^(?=[ \t]*\[)/m) ?? [];
  const parsed = sections.map((section) => orNothing(() => Bun.TOML.parse(section) as JsonObject) ?? {});
  return parsed.find((section) => storedPath(section, setting).value !== undefined) ?? {};
}

/** The value as the file holds it. Keys match in any letter case. */
export function storedValue(ctx: Context, setting: Setting): unknown {
  return storedPath(readToml(ctx.paths.settings), setting).value;
}

/** The setting's section and name as the document spells them, and its value there. */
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
  const given = setting.isSecret ? "" : `, not ${JSON.stringify(value)}`;
  throw new KitError("ConfigError", `${setting.key}${where} must be ${setting.range}${given}.`);
}

/** A TOML file's content, which is empty when there is no file. */
export function readToml(path: string): JsonObject {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined) return {};
  if (size > MAX_TOML_BYTES) throw new KitError("ConfigError", `${path} is over the limit of 1 MiB.`);
  const text = readText(path) ?? "";
  const document = parseToml(path, text);
  // A comment in another encoding does no harm, but a value would be misread.
  if (text.includes("\ufffd") && JSON.stringify(document).includes("\ufffd")) throw notUtf8(path);
  return document;
}

export function notUtf8(path: string): KitError {
  return new KitError("ConfigError", `${path} is not UTF-8 text.`, "Save it as UTF-8, and try again.");
}

function parseToml(path: string, text: string): JsonObject {
  if (text.includes("\0")) throw notUtf8(path);
  try {
    return Bun.TOML.parse(text) as JsonObject;
  } catch (error) {
    const cause = (error as Error).message;
    const message = `${path} is not valid TOML (line ${lineOfError(text.split("\n"), cause)}: ${cause}).`;
    throw new KitError("ConfigError", message, "Mend the file and try again.");
  }
}

// Bun's parser gives no position, so this bisects for the shortest start of the file that fails in the same way.
function lineOfError(lines: string[], cause: string, passing = 0, failing = lines.length): number {
  if (failing - passing <= 1) return failing;
  const middle = (passing + failing) >> 1;
  try {
    Bun.TOML.parse(`${lines.slice(0, middle).join("\n")}\n`);
  } catch (error) {
    if ((error as Error).message === cause) return lineOfError(lines, cause, passing, middle);
  }
  return lineOfError(lines, cause, middle, failing);
}

// The last few versions of config.toml that could be parsed, so that a mistake in the file changes no setting.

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

/** The keys in the file that nothing reads. */
export function unknownKeys(document: JsonObject, settings: Setting[]): string[] {
  const read = new Set(settings.map((setting) => JSON.stringify(storedPath(document, setting).path)));
  return Object.entries(document)
    .flatMap(([section, table]) =>
      isJsonObject(table) ? Object.keys(table).map((name) => [section, name]) : [[section]],
    )
    .filter((path) => !read.has(JSON.stringify(path)))
    .map((path) => path.join("."));
}
