import type { Context } from "../../core/context.ts";
import { choiceSetting, numberSetting, readSetting, textSetting } from "../../core/settings.ts";
import type { ProjectPolicy } from "./decide.ts";

export const PROJECT_STRATEGY = choiceSetting({
  key: "projects.strategy",
  description: "How a floating project's account is chosen",
  default: "consume-first",
  choices: ["consume-first", "best", "expiring"],
});

export const PROJECT_SWITCH_AT = numberSetting({
  key: "projects.switchAt",
  description: "The percentage of a limit at which a floating project moves; at 100, only once its account is out",
  default: 100,
  min: 50,
  max: 100,
});

export const PROJECT_MODEL = textSetting({
  key: "projects.model",
  description: 'Models whose own limits count for floating projects: "fable", "fable,opus" or "all"',
  default: "",
});

export function readPolicy(ctx: Context, overrides: { model?: string; switchAt?: number } = {}): ProjectPolicy {
  return {
    strategy: readSetting(ctx, PROJECT_STRATEGY),
    switchAt: overrides.switchAt ?? readSetting(ctx, PROJECT_SWITCH_AT),
    model: overrides.model || readSetting(ctx, PROJECT_MODEL) || undefined,
  };
}
