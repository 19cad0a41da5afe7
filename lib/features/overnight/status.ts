// Whether a batch would run now, and where.

import { accountName } from "../../accounts/logins/account.ts";
import { reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import { currentWindows, STALE_AFTER, usageAge, windowLabel } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { plural, table } from "../../core/text.ts";
import { formatDuration } from "../../core/time.ts";
import { readConfig } from "./config.ts";
import { type Status, shortId, titleOf } from "./job.ts";
import { jobsInTime, type Placement, planJobs, readScene, readTiming, thresholdObstacle } from "./plan.ts";
import { countJobs, openJobs, quotaUsed } from "./queue.ts";
import { NIGHTS_ENABLED } from "./settings.ts";

export type Step = { id: string; title: string; account: string | null; reason: string };

type Seat = {
  name: string;
  usage: Record<string, number>;
  usageAgeMs?: number;
  weekUsedByJobs: number;
  /** What keeps the account from the first job in the queue. */
  skipped?: string;
};

export type Outlook = {
  scheduled: boolean;
  wouldRun: boolean;
  reason: string;
  counts: Record<Status, number>;
  /** By the figures known now, also when the window is closed. */
  plan: Step[];
  accounts: Seat[];
  /** In percent of one account's week. An account that has since run out would have used its share anyway. */
  savedFromExpiry: number;
};

export async function readOutlook(ctx: Context, isForced = false): Promise<Outlook> {
  const config = readConfig(ctx);
  const timing = isForced ? { isOpen: true, reason: "it is forced" } : readTiming(ctx, config);
  const scene = readScene(ctx, config, await reconcileQuietly(ctx));
  const counts = countJobs(ctx);
  const isRunning = counts.running > 0 && (await (await import("./queue.ts")).isBatchRunning(ctx));
  // The next batch starts by taking back what a killed runner has left.
  const jobs = openJobs(ctx).map((job) => (isRunning ? job : { ...job, status: "queued" as const }));
  const busy = isRunning ? jobs.flatMap(({ client }) => client?.accountId ?? []) : [];
  const plan = planJobs(timing.isOpen ? jobsInTime(jobs, timing) : jobs, { ...scene, isForced, busy });
  const [obstacle] = [
    isRunning && `a batch is already running ${plural(counts.running, "job")}`,
    jobs.length === 0 && "the queue is empty",
    !timing.isOpen && timing.reason,
    !plan.some(({ account }) => account) && "no job can start",
  ].filter(Boolean);
  const used = quotaUsed(ctx);
  const accounts = scene.accounts.map((seat) => ({
    name: accountName(seat.account),
    usage: Object.fromEntries(currentWindows(seat.usage, scene.now).map((one) => [windowLabel(one), one.percent])),
    usageAgeMs: usageAge(seat.usage, scene.now),
    weekUsedByJobs: used.get(seat.account.id) ?? 0,
    skipped: plan[0] && thresholdObstacle(plan[0].job, seat, { ...scene, isForced })?.reason,
  }));
  return {
    scheduled: readSetting(ctx, NIGHTS_ENABLED),
    wouldRun: !obstacle,
    reason: obstacle || timing.reason,
    counts,
    plan: plan.map(stepOf),
    accounts,
    savedFromExpiry: accounts.reduce((sum, one) => sum + ((one.usage.week ?? 0) < 100 ? one.weekUsedByJobs : 0), 0),
  };
}

export function stepOf({ job, account, reason }: Placement): Step {
  return { id: job.id, title: titleOf(job, 36), account: account ? accountName(account) : null, reason };
}

const SHOWN_STEPS = 10;

export function renderOutlook(outlook: Outlook, columns: number): string {
  const { counts, plan, accounts } = outlook;
  const jobs = Object.entries(counts).map(([status, count]) => `${count} ${status}`);
  const meters = accounts.map(({ name, usage, usageAgeMs = 0, weekUsedByJobs, skipped }) => [
    `  ${name}`,
    describeUsage(usage),
    [
      skipped && `skipped: ${skipped}`,
      usageAgeMs > STALE_AFTER && `figures ${formatDuration(usageAgeMs)} old`,
      weekUsedByJobs > 0 && `jobs used ${percent(weekUsedByJobs)} of its week`,
    ]
      .filter(Boolean)
      .join(" · "),
  ]);
  const lines = [
    `${outlook.wouldRun ? "Would run now" : "Would not run now"}: ${outlook.reason}.`,
    !outlook.scheduled && "Batches do not start by themselves until you run: overnight install",
    `Jobs: ${jobs.join(", ")}`,
    renderSteps(plan.slice(0, SHOWN_STEPS)),
    accounts.length > 0 && `Accounts:\n${table(meters, columns)}`,
    `Saved from expiring in the last 7 days: ${percent(outlook.savedFromExpiry)} of a week's quota`,
  ];
  return lines.filter(Boolean).join("\n");
}

export function renderSteps(steps: Step[]): string {
  const verdict = ({ account, reason }: Step): string => (account ? `on ${account}: ${reason}` : `waits (${reason})`);
  return table(steps.map((step) => [`  ${shortId(step)}`, step.title, verdict(step)]));
}

function describeUsage(usage: Record<string, number>): string {
  const windows = Object.entries(usage).map(([label, value]) => `${label} ${percent(value)}`);
  return windows.join(" · ") || "usage unknown";
}

function percent(value: number): string {
  return `${Math.round(value * 10) / 10}%`;
}
