// Finds, reads and stores the settings of both files under one set of keys, for every `config` command.
// The night queue keeps claude-overnight's file, and its keys get a prefix here.

import type { Context } from "../../core/context.ts";
import { KitError, unlessItFails } from "../../core/errors.ts";
import { saveSetting, writeSetting } from "../../core/save-setting.ts";
import { checkSetting, readSettingsFile, type Setting, type SettingState } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";
import { configPath, DEFAULT_CONFIG, NIGHT_SETTINGS, shownSettings } from "../../features/overnight/config.ts";
import { checkNames } from "./check-names.ts";
import { SETTINGS } from "./table.ts";

export type SettingsFile = { path: string; settings: SettingState[]; unknownKeys: string[] };

const PREFIX = "overnight.";
const NIGHT_KEYS = new Map(NIGHT_SETTINGS.map((setting) => [PREFIX + setting.key, setting]));

export const ALL_SETTINGS: Setting[] = [...SETTINGS, ...[...NIGHT_KEYS].map(([key, one]) => ({ ...one, key }))];

export function readMainFile(ctx: Context): SettingsFile {
  return { path: ctx.paths.settings, ...readSettingsFile(ctx.paths.settings, SETTINGS) };
}

/** Times are held as minutes, and shown as the user writes them. */
export function readNightFile(ctx: Context): SettingsFile {
  const path = configPath(ctx);
  const { settings, unknownKeys } = readSettingsFile(path, NIGHT_SETTINGS);
  const good = settings.map((state) => (state.problem ? state.default : state.value));
  const config = Object.fromEntries(Object.keys(DEFAULT_CONFIG).map((name, index) => [name, good[index]]));
  const [values, defaults] = [shownSettings({ ...DEFAULT_CONFIG, ...config }), shownSettings(DEFAULT_CONFIG)];
  const shown = settings.map((state, index) => ({
    ...state,
    key: PREFIX + state.key,
    value: state.problem ? state.value : values[index]?.value,
    default: defaults[index]?.value,
  }));
  return { path, settings: shown, unknownKeys };
}

export function stateOf(ctx: Context, { key }: Setting): SettingState & { path: string } {
  const { path, settings } = NIGHT_KEYS.has(key) ? readNightFile(ctx) : readMainFile(ctx);
  return { ...(settings.find((state) => state.key === key) as SettingState), path };
}

/** Checks a typed value, and stores it in the setting's file. `undefined` goes back to the default. */
export async function storeTyped(ctx: Context, setting: Setting, typed: string | undefined): Promise<void> {
  if (typed !== undefined) checkNames(ctx, setting, typed);
  const night = NIGHT_KEYS.get(setting.key);
  if (!night) return void (await saveSetting(ctx, setting, typed));
  if (typed === undefined) return await writeSetting(ctx, configPath(ctx), night, undefined);
  const value = Array.isArray(night.default) ? (unlessItFails(() => JSON.parse(typed)) ?? typed) : typed;
  const checked = checkSetting(setting, value);
  const isTime = typeof checked === "number" && typeof stateOf(ctx, setting).default === "string";
  await writeSetting(ctx, configPath(ctx), night, isTime ? typed : checked);
}

/** A setting by its key, in any letter case. `tool` is the program whose `config` lists these settings. */
export function findSetting(settings: Setting[], typed: string, tool = "overkit"): Setting {
  const word = typed.toLowerCase();
  const found = settings.find(({ key }) => key.toLowerCase() === word);
  if (found) return found;
  const parts = word.split(/[.-]/).filter(Boolean);
  const near = settings.map(({ key }) => key).filter((key) => parts.some((part) => key.toLowerCase().includes(part)));
  const fix = near.length > 0 ? `Similar keys: ${near.join(", ")}.` : `See them all with: ${tool} config`;
  throw new KitError("ConfigError", `There is no setting ${oneLine(typed)}.`, fix);
}
