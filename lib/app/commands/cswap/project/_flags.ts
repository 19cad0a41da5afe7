import type { Context } from "../../../../core/context.ts";
import { checkSetting } from "../../../../core/settings.ts";
import type { ProjectPolicy } from "../../../../features/projects/decide.ts";
import { PROJECT_SWITCH_AT, readPolicy } from "../../../../features/projects/settings.ts";

export const POLICY_FLAGS = {
  model: { type: "string", description: "In place of the setting projects.model" },
  "switch-at": { type: "string", valueHint: "PERCENT", description: "In place of the setting projects.switchAt" },
} as const;

export function policyFrom(ctx: Context, flags: { model?: string; "switch-at"?: string }): ProjectPolicy {
  const typed = flags["switch-at"];
  return readPolicy(ctx, { model: flags.model, switchAt: typed ? checkSetting(PROJECT_SWITCH_AT, typed) : undefined });
}
