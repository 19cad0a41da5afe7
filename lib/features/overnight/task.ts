import type { Context } from "../../core/context.ts";
import { hasDatabase } from "../../core/database.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { startInBackground } from "../../core/subprocess.ts";
import { plural } from "../../core/text.ts";
import { startWorker } from "../../core/workers.ts";
import { notify } from "../../os/notify.ts";
import { formatWindow, latestOpening } from "./calendar.ts";
import { type NightConfig, readConfig } from "./config.ts";
import { delayOf, jobsInTime, missedJobs, noteAwake, readTiming } from "./plan.ts";
import { isBatchRunning, jobsWithNews, openJobs, QUEUE, sentJobs } from "./queue.ts";
import { NIGHTS_ENABLED } from "./settings.ts";

/** Starts a batch when a job is due, or when a killed runner has left a job running or unreported. */
export default async function startBatchIfDue(ctx: Context): Promise<void> {
  if (!readSetting(ctx, NIGHTS_ENABLED)) return;
  const config = readConfig(ctx);
  noteAwake(ctx, config);
  await announceMissedNight(ctx, config);
  const jobs = jobsInTime(openJobs(ctx), readTiming(ctx, config));
  const isDue = jobs.some((job) => job.status === "running" || !delayOf(job, { now: ctx.now() }));
  if (!isDue && jobsWithNews(ctx).length === 0) return;
  if (!(await isBatchRunning(ctx))) startInBackground(ctx, "overnight", ["run", "--scheduled"]);
}

/** This does not wait for `overnight install`, because a laptop may send every job elsewhere. */
export function collectIfSent(ctx: Context): void {
  if (!hasDatabase(ctx, QUEUE.name)) return;
  if (sentJobs(ctx).length > 0 || jobsWithNews(ctx).some(({ host }) => host))
    startWorker(ctx, "overnight", "collect-jobs", [true]);
}

async function announceMissedNight(ctx: Context, config: NightConfig): Promise<void> {
  const { closesAt } = latestOpening(config, ctx.now());
  const missed = missedJobs(ctx, config).filter(({ status, isFiller }) => status === "queued" && !isFiller);
  if (missed.length === 0 || readNote<{ closesAt: number }>(ctx, "overnight", "missed")?.closesAt === closesAt) return;
  writeNote(ctx, "overnight", "missed", { closesAt });
  const next = readTiming(ctx, config).isOpen
    ? "Catching up now, as far as the limits allow. See: overkit queue status"
    : "To catch up now, run: overkit queue run --force";
  const body = `This machine was asleep or off in ${formatWindow(config)}, with ${plural(missed.length, "job")} waiting. ${next}`;
  await notify(ctx, { title: "Overnight", body });
}
