import type { Context } from "../../core/context.ts";
import { stopClient } from "../../services/runner/stop.ts";
import { shortId, titleOf } from "./job.ts";
import { deleteJob, findJob, openJobs } from "./queue.ts";
import { closeWorktree } from "./worktree.ts";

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
