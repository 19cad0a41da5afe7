// Apart from `enabled`, the keys under autoswitch, their defaults and their ranges are claude-swap's.

import type { Context } from "../../../core/context.ts";
import {
  checkSetting,
  choiceSetting,
  numberSetting,
  readSetting,
  type Setting,
  switchSetting,
  textSetting,
} from "../../../core/settings.ts";
import { SECOND } from "../../../core/time.ts";

export const AUTO_SWAP = switchSetting({
  key: "autoswitch.enabled",
  description: "Switch accounts in the background before a limit is reached",
  default: false,
});

export const THRESHOLD = numberSetting({
  key: "autoswitch.threshold",
  description: "Look for another account from this percentage used",
  default: 90,
  min: 50,
  max: 99.9,
});

export const INTERVAL = numberSetting({
  key: "autoswitch.intervalSeconds",
  description: "Seconds between the checks of `cswap auto`",
  default: 60,
  min: 15,
  max: 3600,
});

export const COOLDOWN = numberSetting({
  key: "autoswitch.cooldownSeconds",
  description: "Seconds to stay put after an automatic switch",
  default: 300,
  min: 0,
  max: 86_400,
});

export const HYSTERESIS = numberSetting({
  key: "autoswitch.hysteresisPct",
  description: "Points of extra room that make a switch worth it",
  default: 10,
  min: 0,
  max: 50,
});

export const STRATEGY = choiceSetting({
  key: "autoswitch.strategy",
  description: "Prefer the most room, or the week that resets first",
  default: "best",
  choices: ["best", "consume-first"],
});

export const INCLUDE_API_KEYS = switchSetting({
  key: "autoswitch.includeApiKeyAccounts",
  description: "At a limit with no other room, switch to an API key, which bills by the token",
  default: false,
});

export const UNHEALTHY_TICKS = numberSetting({
  key: "autoswitch.unhealthyTicks",
  description: "Checks in a row that must find the live login dead",
  default: 3,
  min: 1,
  max: 100,
});

export const MODEL = textSetting({
  key: "autoswitch.model",
  description: "Models whose own limits count too: Fable, or Fable,Opus, or all",
  default: "",
});

export type AutoPolicy = {
  threshold: number;
  hysteresis: number;
  cooldown: number;
  strategy: "best" | "consume-first";
  model?: string;
  includeApiKeys: boolean;
  unhealthyTicks: number;
};

/** Values given on the command line, which win over the stored ones. */
export type Overrides = Map<Setting, unknown>;

export function readPolicy(ctx: Context, overrides: Overrides = new Map()): AutoPolicy {
  const read = <T>(setting: Setting<T>): T => readOverridden(ctx, setting, overrides);
  return {
    threshold: read(THRESHOLD),
    hysteresis: read(HYSTERESIS),
    cooldown: read(COOLDOWN) * SECOND,
    strategy: read(STRATEGY),
    model: read(MODEL).trim() || undefined,
    includeApiKeys: read(INCLUDE_API_KEYS),
    unhealthyTicks: read(UNHEALTHY_TICKS),
  };
}

export function readOverridden<T>(ctx: Context, setting: Setting<T>, overrides: Overrides): T {
  const given = overrides.get(setting);
  return given === undefined ? readSetting(ctx, setting) : checkSetting(setting, given);
}
