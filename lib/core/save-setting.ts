import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { parse, patch } from "@decimalturn/toml-patch";
import type { Context } from "./context.ts";
import { notUtf8 } from "./errors.ts";
import { unlessMissing, writeAtomic } from "./files.ts";
import type { JsonObject } from "./json.ts";
import { requireMutex } from "./mutex.ts";
import { checkSetting, rememberSettings, type Setting, storedPath } from "./settings.ts";
import { readToml } from "./toml.ts";

/** Checks a value and stores it, keeping the file's other lines. `undefined` goes back to the default. */
export async function saveSetting<T>(ctx: Context, setting: Setting<T>, value: unknown): Promise<T> {
  const checked = value === undefined ? undefined : checkSetting(setting, value);
  await writeSetting(ctx, ctx.paths.settings, setting, checked);
  rememberSettings(ctx, readToml(ctx.paths.settings));
  return checked ?? setting.default;
}

/** Stores a value that has been checked, in any settings file. */
export async function writeSetting(ctx: Context, path: string, setting: Setting, checked: unknown): Promise<void> {
  using _lock = await requireMutex(ctx, "settings", 5000, "Another command is changing the settings.");
  const [section = "", name = ""] = storedPath(readToml(path), setting).path;
  const bytes = unlessMissing(() => readFileSync(path)) ?? Buffer.alloc(0);
  if (!isUtf8(bytes)) throw notUtf8("ConfigError", path);
  const saved = bytes.toString();
  const bom = saved.startsWith("\ufeff") ? "\ufeff" : "";
  const text = saved.slice(bom.length);
  const document: Record<string, JsonObject> = parse(text);
  if (checked === undefined) delete document[section]?.[name];
  else document[section] = { ...document[section], [name]: checked };
  const mode = setting.isSecret && checked ? 0o600 : undefined;
  writeAtomic(path, bom + patchToml(text, document), { mode });
}

/** The text, changed in one place to hold `document`. The library reformats every line, so the others are put back. */
export function patchToml(text: string, document: object): string {
  const eol = /\r?\n/.exec(text)?.[0] ?? "\n";
  const before = linesOf(text);
  const after = linesOf(patch(text.replaceAll("\r\n", "\n"), document).replaceAll("\n", eol));
  const head = countAlike(before, after);
  const tail = countAlike(before.slice(head).reverse(), after.slice(head).reverse());
  const changed = after.slice(head, after.length - tail);
  return [...before.slice(0, head), ...changed, ...before.slice(before.length - tail)].join("");
}

function linesOf(text: string): string[] {
  return text.split(/(?<=\n)/);
}

function countAlike(one: string[], other: string[]): number {
  const tidied = (line: string): string => line.trimEnd() + (line.endsWith("\n") ? "\n" : "");
  const index = one.findIndex((line, at) => other[at] === undefined || tidied(line) !== tidied(other[at]));
  return index < 0 ? one.length : index;
}
