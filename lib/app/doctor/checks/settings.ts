import { readRoster } from "../../../accounts/logins/roster.ts";
import { JOINED_POOLS, strayJoinNames } from "../../../accounts/routing/pools.ts";
import { defaultProfile } from "../../../clients/claude/profile.ts";
import { whyIgnored } from "../../../clients/claude/user-settings.ts";
import type { Context } from "../../../core/context.ts";
import type { JsonObject } from "../../../core/json.ts";
import { readSetting, readToml, requireSetting, storedPath } from "../../../core/settings.ts";
import type { Diagnosis, Problem } from "../../../services/installer/problem.ts";
import { unknownKeys } from "../../settings/list.ts";
import { SETTINGS } from "../../settings/table.ts";

export default function examineSettings(ctx: Context): Diagnosis {
  const document = readToml(ctx.paths.settings);
  const stored = SETTINGS.filter((setting) => storedPath(document, setting).value !== undefined);
  const problems = stored.flatMap((setting): Problem[] => {
    try {
      requireSetting(ctx, setting);
      return [];
    } catch (error) {
      return [{ problem: (error as Error).message, fix: `Run: overkit config unset ${setting.key}` }];
    }
  });
  return {
    summary: stored.length > 0 ? `${stored.length} set, all valid` : "the defaults",
    problems: [...problems, ...strayKeys(ctx, document), ...strayJoins(ctx), ...ignoredByClaude(ctx)],
  };
}

function strayKeys(ctx: Context, document: JsonObject): Problem[] {
  return unknownKeys(document, SETTINGS).map((key) => ({
    problem: `"${key}" in ${ctx.paths.settings} is not a setting, and has no effect.`,
    fix: "Mend or delete it. For the names, run: overkit config list",
  }));
}

function strayJoins(ctx: Context): Problem[] {
  const joins = readSetting(ctx, JOINED_POOLS);
  return (joins ? strayJoinNames(joins, readRoster(ctx).accounts) : []).map((name) => ({
    problem: `"${name}" in ${JOINED_POOLS.key} fits no single account, and joins nothing.`,
    fix: `Take a name from cswap list, and run: overkit config set ${JOINED_POOLS.key} <names>`,
  }));
}

function ignoredByClaude(ctx: Context): Problem[] {
  const problem = whyIgnored(defaultProfile(ctx));
  return problem ? [{ problem, fix: "Take out any comment or trailing comma." }] : [];
}
