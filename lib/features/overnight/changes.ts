// What a coding job has changed, whether that is on its branch or still in its clone.

import { existsSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { describeExpected, KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { describeMerge, patchOf, planMerge, targetOf, tipOf } from "../../services/clone/branch.ts";
import { hasSubmoduleOrLfsWork, openClone } from "../../services/clone/clone.ts";
import { diffOf, stage } from "../../services/clone/commit.ts";
import { redactorFor, type Workspace } from "../../services/clone/workspace.ts";
import { isFinished, type JobCheckout, type NightJob, shortId } from "./job.ts";
import { readProfile } from "./profile.ts";
import { jobsInSession, openJobs } from "./queue.ts";

const LONGEST_PATCH = 100_000;

export function codeOf(job: NightJob): JobCheckout {
  if (job.code && !job.code.isReadOnly) return job.code;
  const fix = `For its answer, run: overnight results ${shortId(job)}`;
  const cause = job.host && job.commit ? `has its branch only on ${job.host}` : "is not a coding job";
  throw new KitError("ValidationError", `Job ${shortId(job)} ${cause}.`, fix);
}

/** Whether its own work has reached the branch. A job of 0.1.0 has no verdict, and committed whatever it had. */
export function isDelivered({ commit, verdict, code, diffstat }: NightJob): boolean {
  return commit !== undefined || (!verdict && code !== undefined && !code.from && diffstat !== undefined);
}

/** A follow-up's branch also holds the jobs before it, so this is the base of the first. */
export function baseOf(ctx: Context, job: NightJob): string | undefined {
  return jobsInSession(ctx, job.sessionId).find(({ base, closedAs }) => base && !closedAs)?.base ?? job.base;
}

/** The whole branch as a patch, or the clone's changes if the job's work did not get there. */
export async function readDiff(ctx: Context, job: NightJob): Promise<string> {
  const code = codeOf(job);
  if (!isFinished(job) || openJobs(ctx).some((one) => one.status === "running" && one.sessionId === job.sessionId))
    throw new KitError("ValidationError", `Job ${shortId(job)} has not ended.`, `See: overnight log ${shortId(job)}`);
  const workspace = isDelivered(job) ? undefined : await workspaceWithChanges(ctx, code);
  if (workspace) return await diffOf(ctx, workspace);
  if (await tipOf(ctx, code)) return await patchOf(ctx, code, baseOf(ctx, job) ?? "HEAD");
  if (job.closedAs) throw new KitError("ValidationError", `Job ${shortId(job)} is already ${job.closedAs}.`);
  if (isDelivered(job)) throw new KitError("ValidationError", `${code.repo} has no branch ${code.branch}.`);
  return "";
}

/** For the report: this job's changes alone, with secrets hidden. */
export async function ownPatch(ctx: Context, { code, base, commit, diffstat }: NightJob): Promise<string | undefined> {
  if (!code || code.isReadOnly || !base || !diffstat) return undefined;
  const redact = redactorFor(ctx, readProfile(ctx, code).variables ?? []);
  const workspace = commit ? undefined : await workspaceWithChanges(ctx, code);
  const patch = commit ? await patchOf(ctx, code, base) : workspace && (await diffOf(ctx, workspace));
  if (!patch || patch.length <= LONGEST_PATCH) return patch && redact(patch);
  return `${redact(patch.slice(0, patch.lastIndexOf("\n", LONGEST_PATCH) + 1))}The rest is left out. See: overkit queue diff`;
}

/** The clone, if it holds changes that the branch lacks. They are staged. */
export async function workspaceWithChanges(ctx: Context, code: JobCheckout): Promise<Workspace | undefined> {
  if (!existsSync(code.worktree)) return undefined;
  const workspace = await openClone(ctx, code, readProfile(ctx, code));
  const { diffstat, leftOut } = await stage(ctx, workspace);
  return diffstat || leftOut.length > 0 || (await hasSubmoduleOrLfsWork(ctx, workspace)) ? workspace : undefined;
}

/** Whether the job's branch merges as things stand, in a sentence. Nothing if it has no branch. */
export async function mergeOutlook(ctx: Context, job: NightJob): Promise<string | undefined> {
  const { code } = job;
  if (!code || !isDelivered(job) || job.closedAs) return undefined;
  try {
    const plan = await planMerge(ctx, code, await targetOf(ctx, code, baseOf(ctx, job)));
    return oneLine(`The branch ${describeMerge(plan)}.`);
  } catch (error) {
    return oneLine(describeExpected(error));
  }
}
