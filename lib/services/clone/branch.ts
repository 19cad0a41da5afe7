// A job's branch in the user's repository: whether it merges, and merging it. No hook runs here, because the branch can
// change the hooks, and the user's checkout has no sandbox.

import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { complaintOf, git, tryGit } from "../../os/git.ts";
import { commitOf, NO_HOOKS, requireCheckout } from "./create.ts";
import type { Clone } from "./workspace.ts";

export type MergePlan = { into: string; head: string; tip: string } & (
  | { kind: "merged" | "fast-forward" }
  | { kind: "clean"; tree: string }
  | { kind: "conflicts"; files: string[] }
);

export const QUIET_FETCH = [
  "fetch",
  "--quiet",
  "--no-tags",
  "--no-recurse-submodules",
  "--no-write-fetch-head",
  "--no-auto-gc",
];
const BRANCHES = "refs/heads/";

/** The commit that the branch is at, if it exists. */
export function tipOf(ctx: Context, { repo, branch }: Pick<Clone, "repo" | "branch">): Promise<string | undefined> {
  requireCheckout(repo);
  return commitOf(ctx, repo, BRANCHES + branch);
}

/** The branch that the job started from, or else the one that is checked out, if that has the job's `base`. */
export async function targetOf(ctx: Context, { repo, branch, from }: Clone, base: string | undefined): Promise<string> {
  if (from?.startsWith(BRANCHES) && (await commitOf(ctx, repo, from))) return from.slice(BRANCHES.length);
  const current = (await git(ctx, repo, ["branch", "--show-current"])).trim();
  if (current && current !== branch && (!base || (await isAncestor(ctx, repo, base, "HEAD")))) return current;
  throw new KitError(
    "ValidationError",
    `It is not clear which branch ${branch} should be merged into.`,
    "Pass --into.",
  );
}

/** Works out a merge without touching any file or ref. */
export async function planMerge(ctx: Context, { repo, branch }: Clone, into: string): Promise<MergePlan> {
  const [tip, head] = [await tipOf(ctx, { repo, branch }), await tipOf(ctx, { repo, branch: into })];
  if (!tip || !head) throw new KitError("ValidationError", `${repo} has no branch ${oneLine(tip ? into : branch)}.`);
  if (into === branch) throw new KitError("ValidationError", `${branch} cannot be merged into itself.`);
  const ends = { into, head, tip };
  if (await isAncestor(ctx, repo, tip, head)) return { ...ends, kind: "merged" };
  if (await isAncestor(ctx, repo, head, tip)) return { ...ends, kind: "fast-forward" };
  const result = await tryGit(ctx, repo, ["merge-tree", "--write-tree", "--name-only", "--no-messages", head, tip]);
  const [tree, ...files] = result.stdout.split("\n").filter(Boolean);
  if (tree && result.code === 0) return { ...ends, kind: "clean", tree };
  if (tree && result.code === 1) return { ...ends, kind: "conflicts", files };
  const fix = `This needs git 2.38 or later. Or on ${into}, run: git merge ${shellQuote(branch)}`;
  throw new KitError("ProcessError", `git could not work out the merge (${complaintOf(result)}).`, fix);
}

export function describeMerge(plan: MergePlan): string {
  if (plan.kind === "conflicts") return `conflicts with ${plan.into} in ${plan.files.slice(0, 10).join(", ")}`;
  return plan.kind === "merged" ? `is already in ${plan.into}` : `merges cleanly into ${plan.into}`;
}

/**
 * The merge commit is made first, and the branch is then fast-forwarded to it. Git does that wholly or not at all, and
 * keeps staged, edited, untracked and ignored files as they are. `check` is given a merge commit, and stops the merge by throwing.
 */
export async function applyMerge(
  ctx: Context,
  { repo, branch }: Clone,
  plan: MergePlan,
  check?: (commit: string) => Promise<void>,
): Promise<void> {
  const { into, head, tip } = plan;
  if (plan.kind === "merged") return;
  if (plan.kind === "conflicts") {
    const fix = `To resolve that on ${into}, run: git merge ${shellQuote(branch)}`;
    throw new KitError("ValidationError", oneLine(`${branch} ${describeMerge(plan)}. Nothing was changed.`), fix);
  }
  let commit = tip;
  if (plan.kind === "clean") {
    const signs = (await tryGit(ctx, repo, ["config", "--type=bool", "commit.gpgSign"])).stdout.trim() === "true";
    const details = ["-p", head, "-p", tip, "-m", `Merge branch '${branch}'`, ...(signs ? ["-S"] : [])];
    commit = await git(ctx, repo, ["commit-tree", ...details, plan.tree]);
    await check?.(commit);
  }
  const checkout = await git(ctx, repo, ["branch", "--list", "--format=%(worktreepath)", "--", into]);
  const forward = ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit];
  const result = checkout
    ? await tryGit(ctx, checkout, [...NO_HOOKS, "-c", `branch.${into}.mergeOptions=`, ...forward])
    : await tryGit(ctx, repo, [...NO_HOOKS, ...QUIET_FETCH, ".", `${commit}:${BRANCHES}${into}`]);
  if (result.code !== 0)
    throw new KitError("ProcessError", `Nothing was merged, and your files are as they were: ${complaintOf(result)}`);
}

/** Puts the commit on the branch, or on a new one if that is checked out or has commits of the user's. Returns which. */
export async function moveBranch(ctx: Context, { repo, branch }: Clone, commit: string): Promise<string> {
  if ((await tryGit(ctx, repo, [...QUIET_FETCH, ".", `${commit}:${BRANCHES}${branch}`])).code === 0) return branch;
  const other = `${branch}-${commit.slice(0, 7)}`;
  await git(ctx, repo, [...QUIET_FETCH, ".", `${commit}:${BRANCHES}${other}`]);
  return other;
}

/** Git refuses while the branch is checked out. Says whether it is gone. */
export async function deleteBranch(ctx: Context, clone: Clone): Promise<boolean> {
  await tryGit(ctx, clone.repo, [...NO_HOOKS, "branch", "--delete", "--force", "--", clone.branch]);
  return !(await tipOf(ctx, clone));
}

/** What the branch has changed since it left `since`. */
export async function patchOf(ctx: Context, { repo, branch }: Clone, since: string): Promise<string> {
  const plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative"];
  const result = await tryGit(ctx, repo, ["diff", ...plain, `${since}...${BRANCHES}${branch}`, "--"]);
  // A patch can end in white space that matters, so only the last line break goes.
  if (result.code === 0) return result.stdout.replace(/\n$/, "");
  throw new KitError("ProcessError", `git could not show ${branch} (${complaintOf(result)}).`);
}

async function isAncestor(ctx: Context, repo: string, older: string, newer: string): Promise<boolean> {
  return (await tryGit(ctx, repo, ["merge-base", "--is-ancestor", older, newer])).code === 0;
}
