// Takes one job through one run. Each step is saved before the next, so the next batch can carry on after a crash.

import { type Account, runAccountName } from "../../accounts/logins/account.ts";
import type { Context } from "../../core/context.ts";
import { describeExpected } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { makePrivateFolder } from "../../core/files.ts";
import { MINUTE } from "../../core/time.ts";
import { stopClient } from "../../services/runner/attempt.ts";
import { driverFor, latestTranscript } from "../../services/runner/driver.ts";
import { hasAnswered, type Job, type JobResult } from "../../services/runner/job.ts";
import { runHeadless } from "../../services/runner/run.ts";
import { jobHandoff } from "../handoff/contents.ts";
import type { NightConfig } from "./config.ts";
import { type NightJob, shortId, titleOf } from "./job.ts";
import { type Exchange, permissionsFor, promptFor } from "./prompt.ts";
import { deleteJob, findJob, openJobs, patchJob, readJob } from "./queue.ts";
import { readAnswer, writeReport } from "./report.ts";
import { nightPath } from "./settings.ts";
import { requireTrust } from "./trust.ts";
import { closeWorktree, commitWork, headOf, openWorktree } from "./worktree.ts";

type WorkOptions = Pick<Job, "account" | "onReading"> & { config: NightConfig; signal: AbortSignal };

type WorkResult = Pick<JobResult, "outcome" | "answer" | "problem" | "usedExtraUsage">;

export async function runNightJob(ctx: Context, queued: NightJob, options: WorkOptions): Promise<WorkResult> {
  patchJob(ctx, queued.id, { status: "running", pausedUntil: undefined, diffstat: undefined });
  const result = await run(ctx, queued, options).catch((error): WorkResult => {
    return { outcome: "blocked", answer: "", problem: describeExpected(error), usedExtraUsage: false };
  });
  const rules = { now: ctx.now(), maxAttempts: options.config.maxAttempts };
  const changes = changesAfterRun(
    readJob(ctx, queued.id) ?? queued,
    { ...result, accountId: options.account.id },
    rules,
  );
  const job = patchJob(ctx, queued.id, { ...changes, client: undefined });
  if (job) await finish(ctx, job);
  return result;
}

/** Finishes or requeues the jobs of a killed batch. The caller holds the batch lock, so none is really running. */
export async function recoverJobs(ctx: Context): Promise<void> {
  for (const job of openJobs(ctx).filter(({ status }) => status === "running")) {
    if (job.client) await stopClient(ctx, job.client);
    if (job.conclusion) await finish(ctx, job);
    else patchJob(ctx, job.id, { status: "queued", client: undefined, problem: "Its runner was killed." });
  }
}

/** The folder that the job's conversation belongs to, created again if it has gone. */
export async function openFolder(ctx: Context, { code }: NightJob): Promise<string> {
  if (code) return await openWorktree(ctx, code);
  makePrivateFolder(nightPath(ctx, "scratch"));
  return nightPath(ctx, "scratch");
}

async function run(
  ctx: Context,
  job: NightJob,
  { account, config, signal, onReading }: WorkOptions,
): Promise<WorkResult> {
  const mayBypass = job.code !== undefined && requireTrust(ctx, job.code.repo) === "bypass";
  const cwd = await openFolder(ctx, job);
  if (job.code && !job.base) patchJob(ctx, job.id, { base: await headOf(ctx, cwd) });
  const removed = new AbortController();
  let hasReplied = false;
  const permissions = permissionsFor(job, config, mayBypass);
  return await runHeadless(ctx, {
    ...permissions,
    model: job.model ?? config.model,
    name: `overnight-${shortId(job)}`,
    flags: config.extraArgs,
    prompt: promptFor(job, permissions.allowedCommands?.map(driverFor(account.id).commandRule), lostExchange(ctx, job)),
    cwd,
    account,
    sessionId: job.sessionId,
    timeoutMs: (job.code ? config.repoTimeoutMinutes : config.timeoutMinutes) * MINUTE,
    signal: AbortSignal.any([signal, removed.signal]),
    onReading,
    handoff: jobHandoff,
    onStart: (client) => patchJob(ctx, job.id, { client }) ?? removed.abort(),
    onReply: () => {
      if (!hasReplied) patchJob(ctx, job.id, { servedBy: servedLastBy(job, account) });
      hasReplied = true;
    },
    onNotice: (news) => void ctx.notice(news),
  });
}

// Claude Code deletes a conversation after a month, and the report is then all that a follow-up can build on.
function lostExchange(ctx: Context, { parent, sessionId }: NightJob): Exchange | undefined {
  const earlier = parent !== undefined && !latestTranscript(ctx, sessionId) ? readJob(ctx, parent) : undefined;
  return earlier && { request: earlier.prompt, answer: readAnswer(earlier) };
}

async function finish(ctx: Context, concluded: NightJob): Promise<void> {
  const job = concluded.conclusion && (await saveWork(ctx, concluded));
  if (!job?.conclusion) return;
  const { code, conclusion } = job;
  const isKept = code && !(await quietly(ctx, "overnight worktree", () => closeWorktree(ctx, code)));
  const ended: NightJob = { ...job, status: conclusion.status, hasLeftFiles: isKept, endedAt: ctx.now() };
  const report = writeReport(ctx, ended, conclusion.answer);
  patchJob(ctx, job.id, { ...ended, report, conclusion: undefined, isNews: true });
}

async function saveWork(ctx: Context, job: NightJob): Promise<NightJob | undefined> {
  if (!job.code || job.diffstat !== undefined) return job;
  const { diffstat, warnings } = await commitWork(ctx, job);
  return patchJob(ctx, job.id, { diffstat, warnings: [...(job.warnings ?? []), ...warnings] });
}

function servedLastBy({ servedBy = [] }: NightJob, account: Account): NightJob["servedBy"] {
  return [...servedBy.filter(({ id }) => id !== account.id), { id: account.id, name: runAccountName(account) }];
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
    const warnings = end.problem ? [end.problem] : undefined;
    return { conclusion: { status: "done", answer }, attempts: job.attempts + 1, problem: undefined, warnings };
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
  return (await closeWorktree(ctx, code))
    ? removed
    : `${removed}\nFiles that are not committed stay in ${code.worktree}.`;
}
