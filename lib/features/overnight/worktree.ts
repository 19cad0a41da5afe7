// A coding job's worktree. It is created and removed under a temporary name, so one at its final path is always complete.

import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../../core/context.ts";
import { describeExpected, KitError } from "../../core/errors.ts";
import { makePrivateFolder } from "../../core/files.ts";
import { complaintOf, git, tryGit } from "../../os/git.ts";
import { type JobCheckout, type NightJob, titleOf } from "./job.ts";

type SavedWork = { diffstat?: string; warnings: string[] };

const UNCHECKED = "WIP (unchecked)";
const WITHOUT_CHECKS = "so it was made without hooks or signing and marked WIP.";
const DIFFSTAT = ["--no-color", "--stat=72,48,200", "--stat-graph-width=16"];
const NO_HOOKS = ["-c", "core.hooksPath=/dev/null"];
const STAND_IN_AUTHOR = ["-c", "user.name=overnight", "-c", "user.email=overnight@localhost"];

/** Reuses what an earlier run has left. A new branch starts from the checkout's last commit. */
export async function openWorktree(ctx: Context, place: JobCheckout): Promise<string> {
  const { repo, branch, worktree } = place;
  if (isOpen(place)) {
    // This fails when the repository has been moved or deleted since, and nothing could be committed.
    await headOf(ctx, worktree);
    return worktree;
  }
  if (existsSync(worktree)) throw new KitError("StorageError", `${worktree} is not a worktree.`, "Move it away.");
  makePrivateFolder(dirname(worktree));
  const temporary = temporaryPath(place);
  await removeTemporary(ctx, place);
  const hasBranch = (await tryGit(ctx, repo, ["rev-parse", "--verify", `refs/heads/${branch}`])).code === 0;
  // Git remembers a worktree whose folder was deleted by hand, and would refuse to check its branch out again.
  await tryGit(ctx, repo, ["worktree", "remove", worktree]);
  await git(ctx, repo, [...NO_HOOKS, "worktree", "add", temporary, ...(hasBranch ? [branch] : ["-b", branch])]);
  await git(ctx, repo, ["worktree", "move", temporary, worktree]);
  return worktree;
}

export function headOf(ctx: Context, worktree: string): Promise<string> {
  return git(ctx, worktree, ["rev-parse", "HEAD"]);
}

/** Commits whatever a coding job has changed. What cannot be committed stays in the worktree, with a warning. */
export async function commitWork(ctx: Context, job: NightJob): Promise<SavedWork> {
  const { code, base = "HEAD" } = job;
  if (!code) return { warnings: [] };
  if (!isOpen(code)) return { warnings: [`${code.worktree} is no longer a worktree, so nothing was committed.`] };
  const warnings = await commit(ctx, job, code).catch((error) => [
    `The edits are not committed, and stay in ${code.worktree}. ${describeExpected(error)}`,
  ]);
  const stat = await tryGit(ctx, code.worktree, ["diff", ...DIFFSTAT, base, "--"]);
  return { diffstat: stat.code === 0 ? stat.stdout.trimEnd() || "No changes." : undefined, warnings };
}

/** Removes the worktree if the branch has everything in it, ignored files included. Says whether it is gone. */
export async function closeWorktree(ctx: Context, place: JobCheckout): Promise<boolean> {
  const { repo, worktree } = place;
  await removeTemporary(ctx, place);
  if (!isOpen(place)) return !existsSync(worktree);
  const status = await tryGit(ctx, worktree, ["status", "--porcelain", "--ignored", "--untracked-files=normal"]);
  if (status.code !== 0 || status.stdout !== "" || !(await isOnBranch(ctx, place))) return false;
  const moved = await tryGit(ctx, repo, ["worktree", "move", worktree, temporaryPath(place)]);
  await removeTemporary(ctx, place);
  return moved.code === 0;
}

async function commit(ctx: Context, job: NightJob, place: JobCheckout): Promise<string[]> {
  const { worktree, branch } = place;
  if (!(await isOnBranch(ctx, place))) throw new KitError("ProcessError", `The job has left the branch ${branch}.`);
  await git(ctx, worktree, ["add", "--all"]);
  if ((await tryGit(ctx, worktree, ["diff", "--cached", "--quiet"])).code === 0) {
    // A killed runner may have made the commit already.
    const last = await git(ctx, worktree, ["log", "-1", "--format=%s", `${job.base ?? "HEAD"}..`]);
    return last.startsWith(UNCHECKED) ? [`The commit was refused, ${WITHOUT_CHECKS}`] : [];
  }
  const author = (await tryGit(ctx, worktree, ["var", "GIT_AUTHOR_IDENT"])).code === 0 ? [] : STAND_IN_AUTHOR;
  const title = titleOf(job, 60);
  const subject = job.conclusion?.status === "done" ? title : `WIP: ${title}`;
  const checked = await tryGit(ctx, worktree, [...author, "commit", `--message=${subject}`]);
  if (checked.code === 0) return [];
  await git(ctx, worktree, [...author, ...NO_HOOKS, "commit", "--no-gpg-sign", `--message=${UNCHECKED}: ${title}`]);
  return [`The commit was refused (${complaintOf(checked)}), ${WITHOUT_CHECKS}`];
}

async function isOnBranch(ctx: Context, { worktree, branch }: JobCheckout): Promise<boolean> {
  return (await tryGit(ctx, worktree, ["symbolic-ref", "HEAD"])).stdout.trim() === `refs/heads/${branch}`;
}

// Without this file, git would look upwards and might find a repository in the home folder.
function isOpen({ worktree }: JobCheckout): boolean {
  return existsSync(join(worktree, ".git"));
}

// No job works under this name, so it is always safe to delete.
function temporaryPath({ worktree }: JobCheckout): string {
  return `${worktree}.tmp`;
}

async function removeTemporary(ctx: Context, place: JobCheckout): Promise<void> {
  rmSync(temporaryPath(place), { recursive: true, force: true });
  await tryGit(ctx, place.repo, ["worktree", "remove", "--force", "--force", temporaryPath(place)]);
}
