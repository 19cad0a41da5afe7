// A job's states. Each step is saved before the next, so the next batch can carry on after a crash.

import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { quietly, redactSecrets } from "../../core/failures.ts";
import { MINUTE } from "../../core/time.ts";
import { closeClone, hasFiles, openClone } from "../../services/clone/clone.ts";
import { deliver, stage } from "../../services/clone/commit.ts";
import { stopClient } from "../../services/runner/attempt.ts";
import { hasAnswered, type JobResult } from "../../services/runner/job.ts";
import { openLog } from "../../services/runner/log.ts";
import { claimsOf, requireInPool } from "../projects/boundary.ts";
import { mergeOutlook, ownPatch } from "./changes.ts";
import { hasSucceeded, type NightJob, shortId, statusLabel, titleOf } from "./job.ts";
import { readProfile } from "./profile.ts";
import { asksQuestion } from "./prompt.ts";
import { deleteJob, findJob, openJobs, patchJob, readJob } from "./queue.ts";
import { describeUsage, usageByLabel, writeReport } from "./report.ts";
import { runRounds, type WorkOptions, type WorkResult } from "./rounds.ts";
import { jobLogPath } from "./settings.ts";
import { requireTrust } from "./trust.ts";

/** Whatever goes wrong with the job is recorded in it, so that the batch's other jobs go on. */
export async function runNightJob(ctx: Context, queued: NightJob, options: WorkOptions): Promise<WorkResult> {
  patchJob(ctx, queued.id, { status: "running", pausedUntil: undefined });
  const unanswered = { answer: "", usedExtraUsage: false };
  if (queued.conclusion) {
    await finish(ctx, queued);
    return { ...unanswered, outcome: "done" };
  }
  const work = async (): Promise<WorkResult> => {
    try {
      if (queued.code) requireTrust(ctx, queued.code.repo);
      // A confined job runs without the hook that keeps a mapped folder in its pool.
      requireInPool(ctx, claimsOf(ctx, [queued.code?.repo]), options.account);
    } catch (error) {
      return { ...unanswered, outcome: "blocked", problem: describeError(error) };
    }
    return await runRounds(ctx, queued, options);
  };
  const startedAt = ctx.now();
  const result = await work().catch((error): WorkResult => {
    const answer = readJob(ctx, queued.id)?.draft ?? "";
    return { ...unanswered, answer, outcome: "crashed", problem: redactSecrets(describeError(error)) };
  });
  const rules = { now: ctx.now(), maxAttempts: options.config.maxAttempts };
  const end = { ...result, accountId: options.account.id };
  const changes = changesAfterRun(readJob(ctx, queued.id) ?? queued, end, rules);
  const workedMs = (queued.workedMs ?? 0) + Math.max(0, ctx.now() - startedAt);
  const job = patchJob(ctx, queued.id, { ...changes, client: undefined, workedMs });
  if (job) await finish(ctx, job);
  return result;
}

/** Finishes or requeues the jobs of a killed batch. The caller holds the batch lock, so none is really running. */
export async function recoverJobs(ctx: Context): Promise<void> {
  for (const job of openJobs(ctx).filter(({ status }) => status === "running")) {
    if (job.client) await stopClient(ctx, job.client);
    // 0.1.0 saved the conclusion before it committed. Such a job still has its checks ahead of it.
    const isUnjudged =
      job.code && job.conclusion?.status === "done" && job.diffstat === undefined && !job.code.isReadOnly;
    const requeued = { status: "queued", client: undefined, problem: "Its runner was killed." } as const;
    if (isUnjudged) patchJob(ctx, job.id, { ...requeued, conclusion: undefined, draft: job.conclusion?.answer });
    else if (job.conclusion) await finish(ctx, job);
    else patchJob(ctx, job.id, requeued);
  }
}

async function finish(ctx: Context, job: NightJob): Promise<void> {
  const { conclusion } = job;
  if (!conclusion) return;
  let ended: NightJob;
  try {
    const saved = await saveWork(ctx, job);
    const done: NightJob = { ...saved, status: conclusion.status, draft: undefined, endedAt: ctx.now() };
    done.meters = done.servedBy?.map(({ id, name }) => `${name}: ${describeUsage(usageByLabel(ctx, id))}`).join("; ");
    done.mergeOutlook = await quietly(ctx, "overnight merge", () => mergeOutlook(ctx, done));
    const patch = await quietly(ctx, "overnight diff", () => ownPatch(ctx, done));
    ended = { ...done, report: writeReport(ctx, done, conclusion.answer, patch), conclusion: undefined };
  } catch (error) {
    // The conclusion stays, so that `overnight retry` delivers the result without running the model again.
    const problem = `Its result could not be saved. ${redactSecrets(describeError(error))}`;
    ended = { ...job, status: "failed", problem, hasLeftFiles: job.code && hasFiles(job.code), endedAt: ctx.now() };
  }
  for (const other of openJobs(ctx).filter(({ id, sessionId }) => sessionId === job.sessionId && id !== job.id)) {
    const code = other.code && ended.code && { ...other.code, branch: ended.code.branch };
    if (hasSucceeded(ended)) patchJob(ctx, other.id, { isHeld: undefined, code });
    else if (other.parent === job.id) patchJob(ctx, other.id, { isHeld: true });
  }
  const log = openLog(ctx, jobLogPath(ctx, job.id));
  await quietly(ctx, "overnight log", () => log.add("overnight", `${statusLabel(ended)}. ${ended.problem ?? ""}`));
  patchJob(ctx, job.id, { ...ended, isNews: true, isUnread: true });
}

// Only work that has passed reaches the user's repository. The rest stays in the clone.
async function saveWork(ctx: Context, job: NightJob): Promise<NightJob> {
  let { code, diffstat } = job;
  if (!code) return job;
  const { commit } = job;
  const profile = readProfile(ctx, code);
  if (hasFiles(code)) {
    const workspace = await openClone(ctx, code, profile);
    if (commit) {
      code = { ...code, branch: await deliver(ctx, workspace, commit) };
      patchJob(ctx, job.id, { code });
    } else if (!code.isReadOnly && job.conclusion?.status === "failed") {
      diffstat = (await quietly(ctx, "overnight diff", () => stage(ctx, workspace)))?.diffstat || undefined;
    }
  }
  const place = code;
  const isGone = hasFiles(place) ? await quietly(ctx, "overnight clone", () => closeClone(ctx, place, profile)) : true;
  return { ...job, code, diffstat, hasLeftFiles: !isGone };
}

type RunEnd = Pick<JobResult, "outcome" | "answer" | "problem"> & { accountId: string };

// Long enough for a network or a server to come back, so that an outage does not use up every attempt at once.
const PAUSE = 15 * MINUTE;

/** The fields to change. With a `conclusion` the job is to be finished; otherwise it is back in the queue. */
export function changesAfterRun(
  job: NightJob,
  end: RunEnd,
  { now, maxAttempts }: { now: number; maxAttempts: number },
): Partial<NightJob> {
  const { outcome, answer } = end;
  const isAnswered = hasAnswered(outcome);
  if (isAnswered && answer.trim() !== "") {
    const hasFailed = job.verdict === "checks fail";
    const warnings = [...(job.warnings ?? []), ...(end.problem ? [end.problem] : [])];
    return {
      conclusion: { status: hasFailed ? "failed" : "done", answer },
      verdict: asksQuestion(answer) ? "needs your answer" : job.verdict,
      attempts: job.attempts + 1,
      problem: hasFailed ? job.problem : undefined,
      warnings: warnings.length > 0 ? warnings : undefined,
    };
  }
  const problem = isAnswered ? "It ended without an answer." : end.problem;
  // The digest reports a reason only when it has changed.
  const requeued = { status: "queued", problem, endedAt: now, isNews: job.isNews || problem !== job.problem } as const;
  if (["capped", "logged-out", "stopped"].includes(outcome)) return requeued;
  if (["hung", "blocked"].includes(outcome)) return { ...requeued, pausedUntil: now + PAUSE };
  const owner = job.servedBy?.at(-1)?.id;
  if (outcome === "refused" && owner && owner !== end.accountId && !job.accountId)
    return { ...requeued, accountId: owner };
  const attempts = job.attempts + 1;
  if (attempts >= maxAttempts) return { conclusion: { status: "failed", answer }, attempts, problem };
  return { ...requeued, attempts, pausedUntil: outcome === "timed-out" ? undefined : now + PAUSE };
}

/** Takes a job off the list, stopping it if it runs. Returns what to tell the user. */
export async function removeJob(ctx: Context, typed: string): Promise<string> {
  const job = findJob(ctx, typed);
  deleteJob(ctx, job.id);
  if (job.client) await stopClient(ctx, job.client);
  const removed = `Removed ${shortId(job)}: ${titleOf(job)}`;
  const { code } = job;
  if (!code || openJobs(ctx).some((other) => other.code?.worktree === code.worktree)) return removed;
  const isGone = await quietly(ctx, "overnight clone", () => closeClone(ctx, code, readProfile(ctx, code)));
  return isGone ? removed : `${removed}\nFiles that are not committed stay in ${code.worktree}.`;
}
