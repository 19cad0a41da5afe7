// What `overnight status` shows: whether a batch would run now, and on which accounts.

import { runAccountName } from "../../accounts/logins/account.ts";
import { reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import { STALE_AFTER, usageAge } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { joined, oneLine, plural, table } from "../../core/text.ts";
import { formatDuration } from "../../core/time.ts";
import { readConfig } from "./config.ts";
import { fieldsOf, type JobStatus, type NightJob, shortId, titleOf } from "./job.ts";
import { limitReached } from "./limits.ts";
import { jobsInTime, type PlannedJob, planJobs, readPlanInput, readTiming } from "./plan.ts";
import { countJobs, isBatchRunning, openJobs, quotaUsed, sentJobs, unreadJobs } from "./queue.ts";
import { describeUsage, tenths, usageByLabel } from "./report.ts";
import { NIGHTS_ENABLED } from "./settings.ts";

type PlanRow = { id: string; title: string; account: string | null; reason: string };

type NightAccountStatus = {
  name: string;
  usage: Record<string, number>;
  usageAgeMs?: number;
  weekUsedByJobs: number;
  /** What keeps the account from the first job in the queue. */
  skipped?: string;
};

type QueueStatus = {
  scheduled: boolean;
  wouldRun: boolean;
  reason: string;
  counts: Record<JobStatus, number>;
  unread: number;
  /** The jobs that this machine has sent to others, as last seen. */
  sent: (Pick<NightJob, "id" | "host" | "status" | "problem"> & { title: string })[];
  /** Based on the usage known now, even when the window is closed. */
  plan: PlanRow[];
  accounts: NightAccountStatus[];
  /** In percent of one account's week. An account that has since run out would have used its share anyway. */
  savedFromExpiry: number;
};

export async function readQueueStatus(ctx: Context, isForced = false): Promise<QueueStatus> {
  const config = readConfig(ctx);
  const timing = isForced ? { isOpen: true, reason: "it is forced" } : readTiming(ctx, config);
  const counts = countJobs(ctx);
  const isRunning = counts.running > 0 && (await isBatchRunning(ctx));
  // With no batch running, a job that is marked as running will be queued again by the next one.
  const jobs = openJobs(ctx).map((job) => (isRunning ? job : { ...job, status: "queued" as const }));
  const input = { ...readPlanInput(ctx, config, await reconcileQuietly(ctx), jobs), isPreview: !timing.isOpen };
  const busy = isRunning ? jobs.flatMap(({ client }) => client?.accountId ?? []) : [];
  const plan = planJobs(timing.isOpen ? jobsInTime(jobs, timing) : jobs, { ...input, isForced, busy });
  const [obstacle] = [
    isRunning && `a batch is already running ${plural(counts.running, "job")}`,
    jobs.length === 0 && "the queue is empty",
    !timing.isOpen && timing.reason,
    !plan.some(({ account }) => account) && "no job can start",
  ].filter(Boolean);
  const used = quotaUsed(ctx);
  const accounts = input.accounts.map((metered) => ({
    name: runAccountName(metered.account),
    usage: usageByLabel(ctx, metered.account.id),
    usageAgeMs: usageAge(metered.usage, input.now),
    weekUsedByJobs: used.get(metered.account.id) ?? 0,
    skipped: plan[0] && limitReached(plan[0].job, metered, { ...input, isForced }),
  }));
  return {
    scheduled: readSetting(ctx, NIGHTS_ENABLED),
    wouldRun: !obstacle,
    reason: obstacle || timing.reason,
    counts,
    unread: unreadJobs(ctx).length,
    sent: sentJobs(ctx).map((job) => ({
      ...fieldsOf(job, "id", "host", "status", "problem"),
      title: titleOf(job, 36),
    })),
    plan: plan.map(planRow),
    accounts,
    savedFromExpiry: accounts.reduce((sum, one) => sum + ((one.usage.week ?? 0) < 100 ? one.weekUsedByJobs : 0), 0),
  };
}

export function planRow({ job, account, reason }: PlannedJob): PlanRow {
  return { id: job.id, title: titleOf(job, 36), account: account ? runAccountName(account) : null, reason };
}

const SHOWN_ROWS = 10;

export function renderQueueStatus(queue: QueueStatus, columns: number): string {
  const { counts, plan, accounts } = queue;
  const jobs = Object.entries(counts).map(([status, count]) => `${count} ${status}`);
  const meters = accounts.map(({ name, usage, usageAgeMs = 0, weekUsedByJobs, skipped }) => [
    `  ${name}`,
    describeUsage(usage),
    joined(" · ", [
      skipped && `skipped: ${skipped}`,
      usageAgeMs > STALE_AFTER && `figures ${formatDuration(usageAgeMs)} old`,
      weekUsedByJobs > 0 && `jobs used ${tenths(weekUsedByJobs)} of its week`,
    ]),
  ]);
  const sent = queue.sent.map((job) => [
    `  ${shortId(job)}`,
    job.title,
    oneLine(`${job.status} on ${job.host}`),
    oneLine(job.problem ?? ""),
  ]);
  const lines = [
    `${queue.wouldRun ? "Would run now" : "Would not run now"}: ${queue.reason}.`,
    !queue.scheduled && "Batches do not start by themselves until you run: overkit queue install",
    `Jobs: ${jobs.join(", ")}`,
    renderPlan(plan.slice(0, SHOWN_ROWS)),
    sent.length > 0 && `On other machines:\n${table(sent, columns)}`,
    queue.unread > 0 && `${plural(queue.unread, "unread result")}: overkit queue review`,
    accounts.length > 0 && `Accounts:\n${table(meters, columns)}`,
    `Saved from expiring in the last 7 days: ${tenths(queue.savedFromExpiry)} of a week's quota`,
  ];
  return lines.filter(Boolean).join("\n");
}

export function renderPlan(rows: PlanRow[]): string {
  const verdict = ({ account, reason }: PlanRow): string =>
    account ? `on ${account}: ${reason}` : `waits (${reason})`;
  return table(rows.map((row) => [`  ${shortId(row)}`, row.title, verdict(row)]));
}
