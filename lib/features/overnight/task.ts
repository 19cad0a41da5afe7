import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { startInBackground } from "../../core/subprocess.ts";
import { readConfig } from "./config.ts";
import { delayOf, jobsInTime, noteAwake, readTiming } from "./plan.ts";
import { isBatchRunning, jobsWithNews, openJobs } from "./queue.ts";
import { NIGHTS_ENABLED } from "./settings.ts";

/** Starts a batch when a job is due, or when a killed runner has left something to put right. */
export default async function startBatchIfDue(ctx: Context): Promise<void> {
  if (!readSetting(ctx, NIGHTS_ENABLED)) return;
  const config = readConfig(ctx);
  noteAwake(ctx, config);
  const jobs = jobsInTime(openJobs(ctx), readTiming(ctx, config));
  const isDue = jobs.some((job) => job.status === "running" || !delayOf(job, { now: ctx.now() }));
  if (!isDue && jobsWithNews(ctx).length === 0) return;
  if (!(await isBatchRunning(ctx))) startInBackground(ctx, "overnight", ["run", "--scheduled"]);
}
