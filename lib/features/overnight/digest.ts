// Reports what has happened since the last digest: in index.md, on the morning page and in a notification.

import { dirname, relative } from "node:path";
import { runAccountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { dayOf, formatTime, HOUR, localTime } from "../../core/time.ts";
import { openInBrowser } from "../../os/desktop.ts";
import { notify } from "../../os/notify.ts";
import { type NightConfig, readConfig } from "./config.ts";
import { countEndings, hasSucceeded, isFinished, type NightJob, shortId, titleOf } from "./job.ts";
import { renderMorning } from "./page.ts";
import { countJobs, jobsEndedSince, jobsWithNews, lockBatch, patchJob, sentJobs } from "./queue.ts";
import { describeUsage, escapeMarkdown, readAnswer, readPatch, usageByLabel, warningsOf } from "./report.ts";
import { collectJobs } from "./sent.ts";
import { nightPath } from "./settings.ts";

const INDEX_HEADING = "# Overnight results\n";
const LONGEST_INDEX = 512 * 1024;
// A night can have several batches, and its page shows them all.
const NIGHT = 12 * HOUR;

/** Returns the counts in words, or nothing when there was no news. Safe to repeat after being killed. */
export async function publishDigest(ctx: Context, config: NightConfig): Promise<string | undefined> {
  const news = jobsWithNews(ctx);
  if (news.length === 0) return undefined;
  const now = ctx.now();
  const queued = countJobs(ctx).queued + sentJobs(ctx).length;
  // The day's copy is written over, so an evening batch must not drop the morning's jobs from it.
  const midnight = localTime(now, 0);
  const night = jobsEndedSince(ctx, Math.min(now - NIGHT, midnight, ...news.map(({ endedAt = now }) => endedAt)));
  const jobs = night.map((job) => ({
    job,
    ...(isFinished(job) && { answer: readAnswer(job), patch: readPatch(job) }),
  }));
  const own = readRoster(ctx).accounts.map((account) => ({ id: account.id, name: runAccountName(account) }));
  const served = night.flatMap(({ host, servedBy = [] }) => (host ? [] : servedBy));
  const names = new Map([...own, ...served].map(({ id, name }) => [id, name]));
  const meters = [...names].map(([id, name]) => [name, describeUsage(usageByLabel(ctx, id))]);
  const page = renderMorning({ now, jobs, queued, meters });
  const latest = nightPath(ctx, "results", "latest.html");
  for (const path of [nightPath(ctx, "results", dayOf(now), "index.html"), latest]) writeAtomic(path, page);
  addToIndex(ctx, news);
  const { done, asking, failed } = countEndings(news);
  const summary = `${done} done, ${asking > 0 ? `${asking} waiting for your answer, ` : ""}${failed} failed, ${queued} still queued`;
  await notify(ctx, { title: "Overnight", body: `${summary}. To read them: overkit queue open` });
  for (const { id } of news) patchJob(ctx, id, { isNews: false });
  if (config.opensPage && news.some(isFinished)) await quietly(ctx, "overnight page", () => openInBrowser(ctx, latest));
  return summary;
}

/** Collects jobs from other machines, and reports them. A batch that is running will do the latter itself. */
export async function collectAndPublish(ctx: Context, mayOpenPage: boolean): Promise<string[]> {
  const problems = await collectJobs(ctx);
  if (!jobsWithNews(ctx).some(({ host }) => host)) return problems;
  using lock = await lockBatch(ctx, 0);
  const config = readConfig(ctx);
  if (lock) await publishDigest(ctx, { ...config, opensPage: mayOpenPage && config.opensPage });
  return problems;
}

function addToIndex(ctx: Context, news: NightJob[]): void {
  const path = nightPath(ctx, "results", "index.md");
  const stamp = `${dayOf(ctx.now())} ${formatTime(ctx.now())}`;
  let earlier = readText(path) ?? "";
  const lines = news.map((job) => indexLine(job, dirname(path))).filter((line) => !earlier.includes(line));
  if (lines.length === 0) return;
  if (earlier.length > LONGEST_INDEX) {
    const archive = `index-${stamp.replace(/\D/g, "")}.md`;
    writeAtomic(nightPath(ctx, "results", archive), earlier);
    earlier = `\n[Earlier results](${archive})\n`;
  }
  writeAtomic(path, `${INDEX_HEADING}\n## ${stamp}\n\n${lines.join("")}${earlier.replace(INDEX_HEADING, "")}`);
}

function indexLine(job: NightJob, folder: string): string {
  const warnings = warningsOf(job).map(escapeMarkdown);
  const mark = {
    done: warnings.length > 0 || !hasSucceeded(job) ? "⚠️" : "✅",
    failed: "❌",
    queued: "⏸️",
    running: "⏸️",
  }[job.status];
  const title = escapeMarkdown(titleOf(job));
  const link =
    job.report && isFinished(job) ? `[${title}](${relative(folder, job.report)})` : `${title} (still queued)`;
  return `- ${mark} ${[link, `\`${shortId(job)}\``, ...(job.verdict && isFinished(job) ? [job.verdict] : []), ...warnings].join(" · ")}\n`;
}
