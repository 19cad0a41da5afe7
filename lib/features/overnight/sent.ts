// Jobs that this machine has sent to another with `--on`. The commit goes out with the job. Once the job has ended, its
// record, report and branch are collected, and it is reviewed like any other.

import type { Context } from "../../core/context.ts";
import { describeExpected, KitError } from "../../core/errors.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { expandPath } from "../../core/paths.ts";
import { joined, oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { complaintOf, tryGit } from "../../os/git.ts";
import { gitOverSsh } from "../../os/ssh.ts";
import { moveBranch, QUIET_FETCH } from "../../services/clone/branch.ts";
import { commitOf, NO_HOOKS } from "../../services/clone/create.ts";
import { ask, tryAsking } from "../../services/remote/ask.ts";
import { folderOnOtherMachine, resolveMachine } from "../../services/remote/machines.ts";
import { isCodexAccount } from "../../services/runner/typed-choice.ts";
import { isDelivered, mergeOutlook, readDiff } from "./changes.ts";
import { clientLimits, decidingFolder } from "./clients.ts";
import { enqueue, type JobRequest, ownPool, repoIn, resolveDay, startingPoint } from "./enqueue.ts";
import { isFinished, type JobCheckout, type NightJob, shortId } from "./job.ts";
import { deleteSent, findJob, insertJobs, jobsInSession, patchJob, putSent, readJob, sentJobs } from "./queue.ts";
import { ADD_JOB, CLOSE_JOB, FIND_REPO, JOB_STATES, type Queued, queuedOutput, READ_DIFF, TAKE_JOB } from "./remote.ts";
import { writeReport } from "./report.ts";
import { nightPath } from "./settings.ts";
import { repoAt } from "./trust.ts";

/** The job keeps this machine's pool, and its repository is at the same place relative to home. */
export async function addOn(ctx: Context, typed: string, request: JobRequest): Promise<Queued> {
  const host = resolveMachine(ctx, typed);
  const typedRepo = repoIn(request);
  const named = typedRepo === undefined ? undefined : expandPath(typedRepo, ctx.paths.home, ctx.cwd);
  // A repeating job needs a branch that moves on, and a repository may exist only there. Both use that machine's checkout.
  const repo = named && !request.every ? await repoAt(ctx, named, ctx.cwd).catch(() => undefined) : undefined;
  const start = repo && { repo, ...(await startingPoint(ctx, repo, request.base)) };
  const pool = request.account === undefined || isCodexAccount(request.account) ? await ownPool(ctx, named) : undefined;
  const folder = decidingFolder(ctx, ctx.cwd, named);
  const limited = forOtherMachine(ctx, request, folder);
  if (start) await sendCommit(ctx, host, start.repo, start.fromCommit);
  const queued = await ask(ctx, host, ADD_JOB, {
    ...limited,
    repo: named && folderOnOtherMachine(ctx, repo ?? named),
    base: start ? start.fromCommit : request.base,
    pool,
  });
  const { id, branch = "" } = queued.job;
  const code = start
    ? { ...start, branch, worktree: nightPath(ctx, "clones", id), isReadOnly: request.readOnly }
    : undefined;
  return remember(ctx, queued, { host, folder, code });
}

/** Queues a follow-up on the machine that has its parent's conversation. */
export async function followUp(ctx: Context, typed: string, request: JobRequest): Promise<Queued> {
  const parent = await locateJob(ctx, typed);
  const { host, code, closedAs, folder = ctx.cwd } = parent;
  if (!host) return queuedOutput(ctx, await enqueue(ctx, request, { parent }));
  const limited = forOtherMachine(ctx, request, folder);
  // The branch has gone there, so the follow-up starts from where the work is now.
  const restart = code?.from && closedAs === "merged" ? await commitOf(ctx, code.repo, code.from) : undefined;
  if (code && restart) await sendCommit(ctx, host, code.repo, restart);
  const queued = await ask(ctx, host, ADD_JOB, { ...limited, parent: parent.id, restart });
  return remember(ctx, queued, { host, folder, code, parent: parent.id });
}

/** Like `findJob`, but it also knows the jobs that were sent away, and first collects one that has ended. */
export async function locateJob(ctx: Context, typed: string): Promise<NightJob> {
  const part = typed.trim().toLowerCase();
  const away = part.length >= 6 ? sentJobs(ctx).find(({ id }) => id.endsWith(part)) : undefined;
  const { id, host, sessionId } = away ?? findJob(ctx, typed);
  // A follow-up that has ended there belongs on the same branch.
  if (sentJobs(ctx).some((job) => job.sessionId === sessionId))
    for (const problem of await collectJobs(ctx, host)) await ctx.notice(problem);
  return sentJobs(ctx).find((job) => job.id === id) ?? findJob(ctx, id);
}

/** Brings back every job that has ended. Returns a sentence for each machine or job that has to wait for the next time. */
export async function collectJobs(ctx: Context, only?: string): Promise<string[]> {
  if (sentJobs(ctx).length === 0) return [];
  using lock = await acquireMutex(ctx, "overnight-collect", MINUTE);
  if (!lock) return ["Another command is collecting jobs from your other machines."];
  const byHost = Map.groupBy(sentJobs(ctx), ({ host = "" }) => host);
  const wanted = [...byHost].filter(([host]) => only === undefined || host === only);
  return (await Promise.all(wanted.map(([host, jobs]) => collectFrom(ctx, host, jobs)))).flat().map(oneLine);
}

/** Work that has not reached a branch is in a clone on the machine that did it. */
export async function diffAnywhere(ctx: Context, job: NightJob): Promise<string> {
  const isHere = !job.host || (job.code && isDelivered(job));
  return isHere ? await readDiff(ctx, job) : await ask(ctx, job.host ?? "", READ_DIFF, { id: job.id });
}

/** After a merge or a discard here, has the machine that ran the job clean up too. Adds to the message what is left. */
export async function cleanUpThere(
  ctx: Context,
  { id, host, sessionId }: NightJob,
  message: string,
  isMerged: boolean,
): Promise<string> {
  if (!host) return message;
  const known = jobsInSession(ctx, sessionId).map((job) => job.id);
  const reply = await tryAsking(ctx, host, CLOSE_JOB, { id, isMerged, known });
  if (!reply.trouble) return joined("\n", [message, reply.output && `${host}: ${reply.output}`]);
  return `${message}\n${reply.trouble.problem} To clean up there later, run: overkit queue discard ${shortId({ id })}`;
}

export function requireLocal(job: NightJob): NightJob {
  if (!job.host) return job;
  const fix = `Run this command there, or from here: overnight followup ${shortId(job)} "…"`;
  throw new KitError("ValidationError", `The conversation of job ${shortId(job)} is on ${job.host}.`, fix);
}

// The other machine may have another date.
function forOtherMachine(ctx: Context, request: JobRequest, folder: string): JobRequest {
  return { ...request, ...clientLimits(ctx, request, folder), after: resolveDay(request.after, ctx.now()) };
}

// No code leaves until that machine has said that it trusts the repository.
async function sendCommit(ctx: Context, host: string, repo: string, commit: string): Promise<void> {
  const path = await ask(ctx, host, FIND_REPO, { repo: folderOnOtherMachine(ctx, repo) });
  const push = ["push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
  // The ref keeps git there from pruning the commit. No branch or file of that checkout changes.
  await transfer(ctx, { repo, host, path }, push, `${commit}:refs/overkit/queued/${commit}`);
}

function remember(
  ctx: Context,
  { job, message }: Queued,
  place: { host: string; folder: string; code?: JobCheckout; parent?: string },
): Queued {
  const { id, prompt, after, sessionId = id } = job;
  putSent(ctx, { id, prompt, after, sessionId, status: "queued", createdAt: ctx.now(), attempts: 0, ...place });
  return { job, message: `${place.host}: ${message}` };
}

async function collectFrom(ctx: Context, host: string, jobs: NightJob[]): Promise<string[]> {
  const reply = await tryAsking(ctx, host, JOB_STATES, { ids: jobs.map(({ id }) => id) });
  if (reply.trouble) return [reply.trouble.problem];
  const problems: string[] = [];
  for (const job of jobs) {
    const state = reply.output.find(({ id }) => id === job.id);
    try {
      if (state && isFinished(state)) await takeJob(ctx, host, job);
      if (state && !isFinished(state)) putSent(ctx, { ...job, status: state.status, problem: state.problem });
      else deleteSent(ctx, job.id);
    } catch (error) {
      problems.push(`Job ${shortId(job)} has ended on ${host}, but is not here yet. ${describeExpected(error)}`);
    }
  }
  return problems;
}

// Paths and processes in the other machine's record mean nothing here, and it does not get to choose them.
async function takeJob(ctx: Context, host: string, sent: NightJob): Promise<void> {
  if (readJob(ctx, sent.id)) return;
  const { job: there, answer, patch } = await ask(ctx, host, TAKE_JOB, { id: sent.id });
  let { code } = sent;
  if (code && there.code && there.commit) {
    const fetch = ["-c", "fetch.fsckObjects=true", ...QUIET_FETCH];
    await transfer(ctx, { repo: code.repo, host, path: there.code.repo }, fetch, `refs/heads/${there.code.branch}`);
    code = { ...code, branch: await moveBranch(ctx, code, there.commit) };
  }
  const { id, sessionId, folder } = sent;
  const cleared = { client: undefined, everyDays: undefined, hasLeftFiles: undefined, closedAs: undefined };
  const job: NightJob = { ...there, ...cleared, id, sessionId, folder, host, code };
  job.mergeOutlook = await mergeOutlook(ctx, job);
  insertJobs(ctx, [{ ...job, report: writeReport(ctx, job, answer, patch) }]);
  patchJob(ctx, id, { isNews: true, isUnread: true });
}

/** Runs a push or a fetch of `ref` between this machine's checkout and the one at `path` on `host`. */
async function transfer(
  ctx: Context,
  { repo, host, path }: { repo: string; host: string; path: string },
  command: string[],
  ref: string,
): Promise<void> {
  // Git would take some other spellings for a URL, or for a second refspec.
  if (!/^\/[^/]/.test(path) || !/^(\w+:)?refs\/[\w/-]+$/.test(ref))
    throw new KitError(
      "ValidationError",
      `${host} named a folder or a branch that makes no sense: ${oneLine(`${path} ${ref}`)}`,
    );
  const args = [...NO_HOOKS, ...command, "--", `[${host}]:${path}`, ref];
  const result = await tryGit(ctx, repo, args, { env: gitOverSsh(ctx, host), detached: true });
  if (result.code !== 0)
    throw new KitError("ProcessError", `git could not reach ${oneLine(path)} on ${host} (${complaintOf(result)}).`);
}
