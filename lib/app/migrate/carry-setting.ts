import type { Context } from "../../core/context.ts";
import { describeError, expectedError } from "../../core/errors.ts";
import { saveSetting } from "../../core/save-setting.ts";
import { type Setting, storedValue } from "../../core/settings.ts";

/** Takes another tool's value, unless the user has set one here. Returns why not, if the value is no good. */
export async function carrySetting(ctx: Context, setting: Setting, value: unknown): Promise<string[]> {
  if (value === undefined || value === null || storedValue(ctx, setting) !== undefined) return [];
  try {
    await saveSetting(ctx, setting, value);
    return [];
  } catch (error) {
    if (expectedError(error)?.type !== "ConfigError") throw error;
    return [`A setting was left behind. ${describeError(error)}`];
  }
}
