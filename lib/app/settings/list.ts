// The settings as `overkit config` shows them.

import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json.ts";
import {
  checkSetting,
  fallbackWarning,
  forgetOlderSettings,
  readToml,
  rememberSettings,
  requireSetting,
  type Setting,
  storedPath,
  unknownKeys,
} from "../../core/settings.ts";

export type Listed = Omit<Setting, "schema"> & { value: unknown; isSet: boolean; problem?: string };

/** A bad value is listed as it stands, with its problem, so that it does not hide the other settings. */
export function listSetting(document: JsonObject, setting: Setting): Listed {
  const { key, description, range } = setting;
  const stored = storedPath(document, setting).value;
  const listed = { key, value: stored ?? setting.default, isSet: stored !== undefined, default: setting.default };
  try {
    return { ...listed, ...(listed.isSet && { value: checkSetting(setting, stored) }), range, description };
  } catch (error) {
    return { ...listed, range, description, problem: describeError(error) };
  }
}

export function findSetting(settings: Setting[], key: string): Setting {
  const found = settings.find((setting) => setting.key.toLowerCase() === key.toLowerCase());
  if (found) return found;
  const words = key.toLowerCase().split(".").filter(Boolean);
  const near = settings
    .map((setting) => setting.key)
    .filter((name) => words.some((word) => name.toLowerCase().includes(word)));
  const fix = near.length > 0 ? `Similar keys: ${near.join(", ")}.` : "See them all with: overkit config";
  throw new KitError("ConfigError", `There is no setting ${key}.`, fix);
}

/** A sentence about the first mistake in the file, if it has any. */
export function firstProblem(ctx: Context, settings: Setting[]): string | undefined {
  try {
    const document = readToml(ctx.paths.settings);
    rememberSettings(ctx, document);
    for (const setting of settings) requireSetting(ctx, setting);
    forgetOlderSettings(ctx);
    const [key] = unknownKeys(document, settings);
    return key && `${key} in ${ctx.paths.settings} is not a setting, and has no effect.`;
  } catch (error) {
    return fallbackWarning(error);
  }
}

export function showValue(value: unknown): string {
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value);
}
