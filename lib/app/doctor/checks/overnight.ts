import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { plural } from "../../../core/text.ts";
import { formatWindow } from "../../../features/overnight/calendar.ts";
import { readConfig } from "../../../features/overnight/config.ts";
import { countJobs } from "../../../features/overnight/queue.ts";
import { NIGHTS_ENABLED } from "../../../features/overnight/settings.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";

export default function examineNights(ctx: Context): Diagnosis {
  const window = formatWindow(readConfig(ctx));
  const { queued } = countJobs(ctx);
  if (readSetting(ctx, NIGHTS_ENABLED))
    return { summary: `${plural(queued, "job")} queued for ${window}`, problems: [] };
  const problem = `The night queue holds ${plural(queued, "job")}, but is turned off.`;
  return { problems: queued > 0 ? [{ problem, fix: "Run: overnight install" }] : [] };
}
