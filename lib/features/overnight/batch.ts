// One batch: hands out jobs, one to an account at a time, until no more can start.

import { readForecast } from "../../accounts/forecast/read.ts";
import { type Account, runAccountName } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readMetered, readUsage } from "../../accounts/usage/record.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import { currentWindows, STALE_AFTER, type Usage } from "../../accounts/usage/usage.ts";
import type { Limit } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { readSetting } from "../../core/settings.ts";
import { onSignals, STOP_SIGNALS } from "../../core/subprocess.ts";
import { formatPercent, oneLine } from "../../core/text.ts";
import { dayOf, localTime, MINUTE } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { keepAwake } from "../../os/desktop.ts";
import { latestOpening } from "./calendar.ts";
import type { NightConfig } from "./config.ts";
import { enqueue } from "./enqueue.ts";
import { fieldsOf, isFinished, type NightJob, shortId, statusLabel, titleOf } from "./job.ts";
import { limitReached } from "./limits.ts";
import { delayOf, jobsInTime, type PlanInput, type PlannedJob, planJobs, readPlanInput, readTiming } from "./plan.ts";
import { jobsWithNews, openJobs, patchJob, readJob, recordQuota } from "./queue.ts";
import { NIGHTS_ENABLED } from "./settings.ts";
import { runNightJob } from "./work.ts";

export type BatchOptions = { isForced: boolean; isScheduled: boolean };

type Batch = BatchOptions & {
  config: NightConfig;
  signal: AbortSignal;
  /** By account id. */
  running: Map<string, Promise<void>>;
  underWay: string[];
  /** What this batch will not try again: job ids, account ids, and pairs as "<job> <account>". */
  ruledOut: Set<string>;
};

/** The caller holds the batch lock. Returns the jobs that still wait, each with its reason. */
export async function runBatch(ctx: Context, config: NightConfig, options: BatchOptions): Promise<PlannedJob[]> {
  const stop = new AbortController();
  using _signals = onSignals(STOP_SIGNALS, () => stop.abort());
  using awake = new DisposableStack();
  const batch: Batch = {
    ...options,
    config,
    signal: stop.signal,
    running: new Map(),
    underWay: [],
    ruledOut: new Set(),
  };
  try {
    for (let round = 0; ; round++) {
      const waiting = await startJobs(ctx, batch);
      await queueRepeats(ctx, config);
      if (batch.running.size === 0) return waiting;
      if (round === 0) awake.use(keepAwake(ctx, "Night jobs are running"));
      // An idle account may become free, or a job be added, while the others work.
      await within(Promise.race(batch.running.values()), MINUTE);
    }
  } finally {
    stop.abort();
    await Promise.allSettled(batch.running.values());
  }
}

async function startJobs(ctx: Context, batch: Batch): Promise<PlannedJob[]> {
  const { config, isForced, running, underWay, ruledOut } = batch;
  const eligible = (): NightJob[] => {
    if (batch.signal.aborted || (batch.isScheduled && !readSetting(ctx, NIGHTS_ENABLED))) return [];
    return isForced ? openJobs(ctx) : jobsInTime(openJobs(ctx), readTiming(ctx, config));
  };
  const isRuledOut = (job: NightJob, { id }: Account): boolean =>
    [job.id, id, `${job.id} ${id}`].some((key) => ruledOut.has(key));
  for (;;) {
    const working = running.size;
    if (eligible().some((job) => job.status === "queued" && !delayOf(job, { now: ctx.now(), isForced }))) {
      const { accounts } = readPlanInput(ctx, config, await reconcile(ctx), openJobs(ctx));
      const idle = accounts.map(({ account }) => account).filter(({ id, disabled }) => !disabled && !running.has(id));
      await refreshUsage(ctx, idle, FRESHNESS.job);
    }
    const roster = await reconcile(ctx);
    // A job has ended during the refresh, so its account's usage needs refreshing too.
    if (running.size !== working) continue;
    const jobs = eligible();
    const input = {
      ...readPlanInput(ctx, config, roster, jobs),
      isForced,
      busy: [...running.keys()],
      underWay,
      isRuledOut,
    };
    const placements = planJobs(jobs, input);
    for (const { job, account, reason } of placements) {
      if (!account) continue;
      void ctx.notice(`${shortId(job)} starts on ${runAccountName(account)} (${reason}): ${titleOf(job, 60)}`);
      const work = runJob(ctx, batch, { job, account, input }).then(() => void running.delete(account.id));
      // `runBatch` rethrows a failure when it next waits, and then stops the other jobs cleanly.
      work.catch(() => {});
      running.set(account.id, work);
    }
    return placements.filter(({ account }) => !account);
  }
}

async function runJob(
  ctx: Context,
  batch: Batch,
  { job, account, input }: { job: NightJob; account: Account; input: PlanInput },
): Promise<void> {
  const before = readUsage(ctx, account.id);
  const isKnown = before.windows.some(({ readAt }) => ctx.now() - readAt < STALE_AFTER);
  if (isKnown) batch.underWay.push(account.id);
  let lastWeek = isKnown ? weekUsed(before, ctx.now()) : undefined;
  let used = 0;
  // A meter falls when its week resets in the middle of a job, so only the rises are added up.
  const countUse = (): void => {
    const week = weekUsed(readUsage(ctx, account.id), ctx.now());
    if (week !== undefined) used += Math.max(0, week - (lastWeek ?? week));
    lastWeek = week;
    if (used > 0) patchJob(ctx, job.id, { weekPercent: (job.weekPercent ?? 0) + used });
  };
  const overBudget = (): string | undefined =>
    job.budget !== undefined && (job.spent ?? 0) + used >= job.budget
      ? `It has used its budget, ${formatPercent(job.budget)} of a week.`
      : undefined;
  const onReading = (limits: Limit[]): string | undefined => {
    if (limits.length === 0) return undefined;
    countUse();
    const current = { ...input, now: ctx.now(), outlooks: readForecast(ctx) };
    const limit = limitReached(job, readMetered(ctx, account), current);
    if (limit) return `It stopped at a limit of ${runAccountName(account)}: ${limit}.`;
    // If the account's usage was unknown at the start, this first reading has passed the start threshold.
    if (!batch.underWay.includes(account.id)) batch.underWay.push(account.id);
    return overBudget();
  };
  const { outcome, usedExtraUsage } = await runNightJob(ctx, job, { ...batch, account, onReading });
  countUse();
  if (used > 0) recordQuota(ctx, account.id, used);
  const problem = readJob(ctx, job.id)?.status === "queued" && overBudget();
  // `overnight retry` gives a job that has failed in this way the same budget again.
  if (problem) patchJob(ctx, job.id, { status: "failed", problem, spent: undefined, isNews: true, isUnread: true });
  else if (used > 0) patchJob(ctx, job.id, { spent: (job.spent ?? 0) + used });
  if (outcome === "blocked") batch.ruledOut.add(job.id);
  if (outcome === "hung" || usedExtraUsage) batch.ruledOut.add(account.id);
  if (["capped", "logged-out", "refused", "stopped"].includes(outcome)) batch.ruledOut.add(`${job.id} ${account.id}`);
  const after = readJob(ctx, job.id);
  const state = after ? `${statusLabel(after)}${after.problem ? `: ${oneLine(after.problem)}` : ""}` : "removed";
  await ctx.notice(`${shortId(job)} ${state}`);
}

function weekUsed(usage: Usage, now: number): number | undefined {
  return currentWindows({ ...usage, blocks: [] }, now).find(({ kind }) => kind === "weekly")?.percent;
}

// A job that was added with --every is queued afresh, in a new conversation and on a new branch, when it has finished.
// `everyDays` moves to the new job, so removing that one ends the series.
async function queueRepeats(ctx: Context, config: NightConfig): Promise<void> {
  const lastDay = Math.max(ctx.now(), latestOpening(config, ctx.now()).closesAt - 1);
  for (const job of jobsWithNews(ctx).filter(isFinished)) {
    const { prompt, code, folder, pool, everyDays } = job;
    if (everyDays === undefined) continue;
    await quietly(ctx, "overnight repeat", async () => {
      const after = dayOf(localTime(lastDay, everyDays, 12 * 60));
      const request = { prompt, after, repo: code?.repo, base: code?.from, readOnly: code?.isReadOnly };
      const next = await enqueue(ctx, request, { cwd: folder, pool });
      patchJob(ctx, next.id, {
        ...fieldsOf(job, "model", "budget", "isFiller", "isFirst", "everyDays"),
        ...fieldsOf(job, "accountId", "clients", "otherAccountId", "wantsReview"),
      });
      patchJob(ctx, job.id, { everyDays: undefined });
    });
  }
}
