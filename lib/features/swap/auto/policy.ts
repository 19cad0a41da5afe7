import type { Context } from "../../../core/context.ts";
import { checkSetting, readSetting, type Setting } from "../../../core/settings.ts";
import { SECOND } from "../../../core/time.ts";
import { COOLDOWN, HYSTERESIS, INCLUDE_API_KEYS, MODEL, STRATEGY, THRESHOLD, UNHEALTHY_TICKS } from "./settings.ts";

export type Policy = {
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

export function readPolicy(ctx: Context, overrides: Overrides = new Map()): Policy {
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
