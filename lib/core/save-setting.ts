import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { parse } from "@decimalturn/toml-patch";
import type { Context } from "./context.ts";
import { KitError } from "./errors.ts";
import { unlessMissing, writeAtomic } from "./files.ts";
import type { JsonObject } from "./json.ts";
import { acquireMutex } from "./mutex.ts";
import { rememberSettings } from "./past-settings.ts";
import { checkSetting, notUtf8, readToml, type Setting, storedPath } from "./settings.ts";
import { patchToml } from "./toml-edit.ts";

/** Checks a value and stores it, keeping the file's other lines. `undefined` goes back to the default. */
export async function saveSetting<T>(ctx: Context, setting: Setting<T>, value: unknown): Promise<T> {
  const checked = value === undefined ? undefined : checkSetting(setting, value);
  using lock = await acquireMutex(ctx, "settings", 5000);
  if (!lock) throw new KitError("LockError", "Another command is changing the settings.", "Try again.");
  const [section = "", name = ""] = storedPath(readToml(ctx.paths.settings), setting).path;
  const bytes = unlessMissing(() => readFileSync(ctx.paths.settings)) ?? Buffer.alloc(0);
  if (!isUtf8(bytes)) throw notUtf8(ctx.paths.settings);
  const saved = bytes.toString();
  const bom = saved.startsWith("\ufeff") ? "\ufeff" : "";
  const text = saved.slice(bom.length);
  const document: Record<string, JsonObject> = parse(text);
  if (checked === undefined) delete document[section]?.[name];
  else document[section] = { ...document[section], [name]: checked };
  writeAtomic(ctx.paths.settings, bom + patchToml(text, document));
  rememberSettings(ctx, readToml(ctx.paths.settings));
  return checked ?? setting.default;
}
