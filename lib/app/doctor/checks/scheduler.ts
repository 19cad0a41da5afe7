import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { formatAge } from "../../../core/time.ts";
import { isInstalled } from "../../../services/installer/manifest.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";
import { readSchedule, schedulePath } from "../../../services/scheduler/environment.ts";
import { scheduleProblems } from "../../../services/scheduler/part.ts";
import { readLastTick, TICK_ENABLED } from "../../../services/scheduler/tick.ts";

export default async function examineScheduler(ctx: Context): Promise<Diagnosis> {
  if (!isInstalled(ctx)) return { problems: [] };
  if (!readSetting(ctx, TICK_ENABLED)) return { summary: `off, because ${TICK_ENABLED.key} is false`, problems: [] };
  const name = readSchedule(schedulePath(ctx))?.scheduler ?? "none, so chores run while you use Claude Code";
  const lastTick = readLastTick(ctx)?.at;
  return {
    summary: lastTick === undefined ? name : `${name}; last tick ${formatAge(ctx.now() - lastTick)} ago`,
    problems: await scheduleProblems(ctx),
  };
}
