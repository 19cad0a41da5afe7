// One batch: hands out jobs, one to an account at a time, until no more can start.

import { type Account, runAccountName } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readUsage } from "../../accounts/usage/record.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import { currentWindows, STALE_AFTER, type Usage } from "../../accounts/usage/usage.ts";
import type { Limit } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { onSignals, STOP_SIGNALS } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { keepAwake } from "../../os/desktop.ts";
import type { NightConfig } from "./config.ts";
import { type NightJob, shortId, statusLabel, titleOf } from "./job.ts";
import {
  delayOf,
  jobsInTime,
  type PlanInput,
  type PlannedJob,
  planJobs,
  readPlanInput,
  readTiming,
  thresholdObstacle,
} from "./plan.ts";
import { openJobs, readJob, recordQuota } from "./queue.ts";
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
      const { accounts } = readPlanInput(ctx, config, await reconcile(ctx));
      const idle = accounts.map(({ account }) => account).filter(({ id, disabled }) => !disabled && !running.has(id));
      await refreshUsage(ctx, idle, FRESHNESS.job);
    }
    const roster = await reconcile(ctx);
    // A job has ended during the refresh, so its account's usage needs refreshing too.
    if (running.size !== working) continue;
    const input = { ...readPlanInput(ctx, config, roster), isForced, busy: [...running.keys()], underWay, isRuledOut };
    const placements = planJobs(eligible(), input);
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
  let weekBefore = isKnown ? weekUsed(before, ctx.now()) : undefined;
  const onReading = (limits: Limit[]): string | undefined => {
    const usage = readUsage(ctx, account.id);
    weekBefore ??= weekUsed(usage, ctx.now());
    if (limits.length === 0 || batch.underWay.includes(account.id)) return undefined;
    // The account's usage was unknown when the job started, so this first reading decides whether it may go on.
    const obstacle = thresholdObstacle(job, { account, usage }, { ...input, now: ctx.now() });
    if (obstacle) return `${runAccountName(account)} turned out to have its ${obstacle.reason}.`;
    batch.underWay.push(account.id);
    return undefined;
  };
  const { outcome, usedExtraUsage } = await runNightJob(ctx, job, { ...batch, account, onReading });
  const used = (weekUsed(readUsage(ctx, account.id), ctx.now()) ?? 0) - (weekBefore ?? Infinity);
  if (used > 0) recordQuota(ctx, account.id, used);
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
