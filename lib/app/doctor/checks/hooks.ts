import { defaultProfile } from "../../../clients/claude/profile.ts";
import { readUserSettings, userSettingsPath } from "../../../clients/claude/user-settings.ts";
import type { Context } from "../../../core/context.ts";
import { installedExecutable } from "../../../core/paths.ts";
import { isInstalled } from "../../../services/installer/manifest.ts";
import type { Diagnosis, Problem } from "../../../services/installer/problem.ts";
import { HOOKS } from "../../hooks/table.ts";
import { tryOut } from "../trial.ts";
import { reinstall } from "./install.ts";

const PLUGIN = "overkit@skills-dir";

export default async function examineHooks(ctx: Context): Promise<Diagnosis> {
  if (!isInstalled(ctx)) return { problems: [] };
  const failed: { name: string; failure: string }[] = [];
  for (const { executable, name, event } of HOOKS) {
    const command = [installedExecutable(ctx.paths, executable), "hook", name];
    const { failure } = await tryOut(ctx, command, { hook_event_name: event });
    if (failure) failed.push({ name, failure });
  }
  const broken = [...Map.groupBy(failed, ({ failure }) => failure)].map(
    ([failure, hooks]): Problem => ({
      problem: `These hooks fail: ${hooks.map(({ name }) => name).join(", ")}. ${failure}`,
      fix: "Run: overkit install",
      repair: reinstall,
    }),
  );
  return { summary: `all ${HOOKS.length} ran`, problems: [...switchedOff(ctx), ...broken] };
}

function switchedOff(ctx: Context): Problem[] {
  const { disableAllHooks, enabledPlugins } = readUserSettings(defaultProfile(ctx));
  const path = userSettingsPath(defaultProfile(ctx));
  const keys = [
    ...(disableAllHooks ? ["disableAllHooks"] : []),
    ...(enabledPlugins?.[PLUGIN] === false ? [PLUGIN] : []),
  ];
  return keys.map((key) => ({
    problem: `The setting "${key}" keeps overkit's hooks from running.`,
    fix: `Remove it from ${path}`,
  }));
}
