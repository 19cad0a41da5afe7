// What the `config` commands share: finding a setting by the name that was typed, and showing its value.
import { KitError } from "../../core/errors.ts";
import type { Setting } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";

/** A setting by its key or by its short name, in any letter case. */
export function findSetting(settings: Setting[], typed: string, tool = "overkit"): Setting {
  const word = typed.toLowerCase();
  const isShortName = (setting: Setting): boolean => tool === "ccherd" && shortName(setting) === word;
  const found = settings.find((setting) => setting.key.toLowerCase() === word || isShortName(setting));
  if (found) return found;
  const parts = word.split(/[.-]/).filter(Boolean);
  const near = settings.map(({ key }) => key).filter((key) => parts.some((part) => key.toLowerCase().includes(part)));
  const fix = near.length > 0 ? `Similar keys: ${near.join(", ")}.` : `See them all with: ${tool} config`;
  throw new KitError("ConfigError", `There is no setting ${oneLine(typed)}.`, fix);
}

/** The name that ccherd gives one of its settings: five-hour-limit for herd.fiveHourLimit. */
export function shortName({ key }: Setting): string {
  return key.replace("herd.", "").replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function showValue(value: unknown): string {
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value);
}
