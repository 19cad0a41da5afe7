// Merges a coding job, opens a pull request for it, or discards it. Each returns what to tell the user.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { findProgram, run } from "../../core/subprocess.ts";
import { joined, plural, shellQuote } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { complaintOf, git, tryGit, withoutGitRedirects } from "../../os/git.ts";
import { applyMerge, deleteBranch, planMerge, targetOf, tipOf } from "../../services/clone/branch.ts";
import { removeClone } from "../../services/clone/clone.ts";
import { sandboxProblem } from "../../services/runner/confinement.ts";
import { baseOf, codeOf, isDelivered, workspaceWithChanges } from "./changes.ts";
import { isFinished, type JobCheckout, type NightJob, shortId, statusLabel, titleOf } from "./job.ts";
import { readProfile } from "./profile.ts";
import { jobsInSession, patchJob, sentJobs } from "./queue.ts";
import { rehearse } from "./rehearse.ts";

export async function mergeJob(
  ctx: Context,
  job: NightJob,
  options: { into?: string; skipsCheck?: boolean } = {},
): Promise<string> {
  const code = await deliveredCode(ctx, job);
  const plan = await planMerge(ctx, code, options.into ?? (await targetOf(ctx, code, baseOf(ctx, job))));
  await applyMerge(ctx, code, plan, options.skipsCheck ? undefined : (commit) => checkMerge(ctx, job, commit));
  // A later follow-up starts from the branch that now has the work.
  const left = await closeMerged(ctx, job, { ...code, from: `refs/heads/${plan.into}` });
  return joined("\n", [
    `${plan.kind === "merged" ? "Already merged" : "Merged"} ${code.branch} into ${plan.into}.`,
    left,
  ]);
}

// Two changes that each pass the check can fail it together.
async function checkMerge(ctx: Context, job: NightJob, commit: string): Promise<void> {
  const code = codeOf(job);
  const { check, isUnconfined } = readProfile(ctx, code);
  const canCheck = check && (isUnconfined || !(await sandboxProblem(ctx)));
  if (!canCheck && !job.check) return;
  if (canCheck) await ctx.notice(`There are new commits since the job began, so the merge is checked: ${check}`);
  if (canCheck && (await rehearse(ctx, code.repo, commit))) return;
  const cause = canCheck
    ? "The merge fails the check"
    : "The merge needs a new check, which cannot run on this machine";
  const fix = `To merge anyway, run: overnight merge ${shortId(job)} --no-check`;
  throw new KitError("ValidationError", `${cause}, so nothing was changed.`, fix);
}

/** Cleans up after a merge, here or on the machine that sent the job. Says what had to stay. */
export async function closeMerged(ctx: Context, job: NightJob, code: JobCheckout): Promise<string> {
  endedJobs(ctx, job);
  const kept = await closeUnlessChanged(ctx, job, code);
  const isGone = await deleteBranch(ctx, code);
  closeJobs(ctx, job, { closedAs: "merged", code });
  return joined("\n", [kept, !isGone && "The branch stays, because it is checked out."]);
}

/** Publishes the commits and their messages, but not the request or the report. The branch stays, for follow-ups. */
export async function openPullRequest(
  ctx: Context,
  job: NightJob,
  options: { into?: string; isDraft?: boolean },
): Promise<string> {
  const code = await deliveredCode(ctx, job);
  const { repo, branch } = code;
  const gh = findProgram(ctx, "gh");
  if (!gh) throw new KitError("ProcessError", "This needs gh, which is not on PATH.", "See https://cli.github.com");
  const runGh = async (...args: string[]): Promise<string> => {
    const result = await run(ctx, [gh, ...args], {
      cwd: repo,
      env: withoutGitRedirects(ctx.env),
      timeoutMs: 2 * MINUTE,
    });
    if (result.code === 0) return result.stdout.trim();
    throw new KitError("ProcessError", `gh failed (${complaintOf(result)}).`);
  };
  const into = options.into ?? (await targetOf(ctx, code, baseOf(ctx, job)));
  // This comes before the push, so that nothing is published when gh is not signed in.
  const existing = await runGh("pr", "list", `--head=${branch}`, "--json=url", "--jq=.[].url");
  const remote = await pushRemote(ctx, repo, into);
  await requirePushed(ctx, repo, baseOf(ctx, job), { remote, into });
  await git(ctx, repo, ["push", "--quiet", "--no-follow-tags", "--", remote, `refs/heads/${branch}`]);
  const flags = [`--head=${branch}`, `--base=${into}`, "--fill", ...(options.isDraft ? ["--draft"] : [])];
  const address = existing || (await runGh("pr", "create", ...flags));
  const kept = await closeUnlessChanged(ctx, job, code);
  closeJobs(ctx, job, { closedAs: "in a pull request" });
  return joined("\n", [`Pushed ${branch} to ${remote}: ${address}`, kept]);
}

/** A follow-up whose work never reached the branch takes only its clone with it. */
export async function discardJob(ctx: Context, job: NightJob, isForced = false): Promise<string> {
  const related = endedJobs(ctx, job);
  const { code } = job;
  const discarded = `Discarded ${shortId(job)}: ${titleOf(job, 60)}`;
  const ownsBranch = code && (isDelivered(job) || !related.some(isDelivered)) && existsSync(join(code.repo, ".git"));
  const tip = ownsBranch ? await tipOf(ctx, code) : undefined;
  if (code && tip && !isForced) await requireOnlyJobCommits(ctx, job, code);
  if (code && !job.commit) await removeClone(ctx, code);
  if (code && tip && !(await deleteBranch(ctx, code)))
    throw new KitError("ValidationError", `${code.branch} is checked out.`, "Switch to another branch first.");
  if (code && job.commit) await removeClone(ctx, code);
  if (tip) closeJobs(ctx, job, { closedAs: "discarded" });
  patchJob(ctx, job.id, {
    closedAs: tip ? "discarded" : (job.closedAs ?? "discarded"),
    isUnread: false,
    hasLeftFiles: false,
  });
  return joined("\n", [
    discarded,
    tip && `To get the branch back, run: git branch ${code?.branch} ${tip.slice(0, 12)}`,
  ]);
}

/** Jobs of 0.1.0 did not record their commits, so their branches pass. */
export async function requireOnlyJobCommits(ctx: Context, job: NightJob, code: JobCheckout): Promise<void> {
  const tip = await tipOf(ctx, code);
  if (
    !tip ||
    (!code.fromCommit && !job.commit) ||
    jobsInSession(ctx, job.sessionId).some(({ commit }) => commit === tip)
  )
    return;
  const fix = `To delete it anyway, run: overnight discard ${shortId(job)} --force`;
  throw new KitError("ValidationError", `${code.branch} has commits that no job made.`, fix);
}

/** The job and those that share its conversation, none of which may still need the branch or the clone. */
function endedJobs(ctx: Context, job: NightJob): NightJob[] {
  const related = jobsInSession(ctx, job.sessionId);
  const isSettled = job.closedAs === "merged" || job.closedAs === "discarded";
  const successor = isSettled && isDelivered(job) && related.find((one) => isDelivered(one) && !one.closedAs);
  if (successor) {
    const message = `Job ${shortId(job)} is already ${job.closedAs}, and the branch now holds its follow-up.`;
    throw new KitError("ValidationError", message, `Use that one's id: ${shortId(successor)}`);
  }
  const away = sentJobs(ctx).filter(({ sessionId }) => sessionId === job.sessionId);
  const open = [job, ...(job.code ? [...related, ...away] : [])].find((one) => !isFinished(one));
  if (!open) return related;
  const who = open.id === job.id ? `Job ${shortId(job)}` : `Its follow-up ${shortId(open)}`;
  throw new KitError("ValidationError", `${who} is ${open.status}.`, `Wait, or run: overnight remove ${shortId(open)}`);
}

async function deliveredCode(ctx: Context, job: NightJob): Promise<JobCheckout> {
  const code = codeOf(job);
  endedJobs(ctx, job);
  const isHeldBack = job.verdict === "checks fail" || job.verdict === "needs your answer";
  if (!isHeldBack && (await tipOf(ctx, code))) return code;
  if (job.closedAs) throw new KitError("ValidationError", `Job ${shortId(job)} is already ${job.closedAs}.`);
  const message = `Job ${shortId(job)} has no work on a branch (${statusLabel(job)}).`;
  throw new KitError("ValidationError", message, `See: overnight results ${shortId(job)}`);
}

async function closeUnlessChanged(ctx: Context, job: NightJob, code: JobCheckout): Promise<string | undefined> {
  if (await workspaceWithChanges(ctx, code))
    return `Changes that the branch lacks stay in ${code.worktree}. To delete them: overkit queue discard ${shortId(job)}`;
  await removeClone(ctx, code);
  return undefined;
}

function closeJobs(ctx: Context, job: NightJob, fields: Partial<NightJob>): void {
  const hasLeftFiles = job.code && existsSync(job.code.worktree);
  for (const other of jobsInSession(ctx, job.sessionId)) {
    const isOnBranch =
      other.code?.branch === job.code?.branch && other.closedAs !== "merged" && other.closedAs !== "discarded";
    if (other.id === job.id || (isOnBranch && (isDelivered(other) || !hasLeftFiles)))
      patchJob(ctx, other.id, { ...fields, hasLeftFiles, isUnread: false });
  }
}

// Pushing the job's branch would also publish the user's own commits beneath it.
async function requirePushed(
  ctx: Context,
  repo: string,
  base: string | undefined,
  { remote, into }: { remote: string; into: string },
): Promise<void> {
  const count = base ? Number(await git(ctx, repo, ["rev-list", "--count", base, "--not", "--remotes"])) : 0;
  if (count === 0) return;
  const message = `The job started from ${plural(count, "commit")} that you have not pushed, so nothing was published.`;
  throw new KitError(
    "ValidationError",
    message,
    `To publish those first, run: git push ${shellQuote(remote)} ${shellQuote(into)}`,
  );
}

// These keys are in the order in which git itself chooses a remote to push to.
async function pushRemote(ctx: Context, repo: string, branch: string): Promise<string> {
  for (const key of [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`]) {
    const remote = (await tryGit(ctx, repo, ["config", "--", key])).stdout.trim();
    if (remote && remote !== ".") return remote;
  }
  return "origin";
}
