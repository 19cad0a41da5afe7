// Takes a job's work from its clone to a branch of the user's repository, as one commit that the hooks have accepted.

import { existsSync, lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { shellQuote } from "../../core/text.ts";
import { git } from "../../os/git.ts";
import { moveBranch, QUIET_FETCH } from "./branch.ts";
import { LFS_POINTER, moveBase } from "./clone.ts";
import { requireCheckout } from "./create.ts";
import { lacksSandbox, runScript, type ScriptOptions, scriptOutput, type Workspace } from "./workspace.ts";

export type Staged = {
  /** The id of the staged tree, which tells whether anything has changed since the last time. */
  tree: string;
  /** Empty when nothing differs from the base. */
  diffstat: string;
  /** What no commit here carries: the contents of submodules, nested repositories and Git LFS, and new files in .claude. */
  leftOut: string[];
  /** Those of them with edits to tracked files, which a check would see and the commit would lack. */
  edited: string[];
};

type Check = { command: string; hasPassed: boolean; output: string };

const QUIET_GIT = "git -c core.hooksPath=/dev/null -c core.quotePath=false";
const DIFF = `${QUIET_GIT} diff --cached --no-color --no-ext-diff --no-textconv`;
const HAS_COMMIT_HOOK = ["pre-commit", "prepare-commit-msg", "commit-msg"]
  .map((name) => `test -x "$(git rev-parse --git-path hooks)/${name}"`)
  .join(" || ");

/** Stages all that differs from the base. The job's own commits are undone first, as it could make them without hooks. */
export async function stage(ctx: Context, workspace: Workspace): Promise<Staged> {
  const { base, clone } = workspace;
  const steps = [
    `${QUIET_GIT} symbolic-ref HEAD ${shellQuote(`refs/heads/${clone.branch}`)}`,
    `${QUIET_GIT} reset --quiet ${base}`,
    `${QUIET_GIT} add --all`,
    "git write-tree",
    "printf '\\0'",
    `${DIFF} --stat=72,48,200 --stat-graph-width=16 ${base} --`,
    "printf '\\0'",
    `${QUIET_GIT} status --porcelain=2 --ignore-submodules=none --no-renames`,
    "printf '\\0'",
    `${DIFF} --name-only --diff-filter=d ${LFS_POINTER} ${base} --`,
    "printf '\\0'",
    `${QUIET_GIT} ls-files --others --ignored --exclude-standard -- .claude`,
  ];
  const [tree = "", diffstat = "", status = "", large = "", ignored = ""] = (
    await scriptOutput(ctx, workspace, steps.join(" && "))
  ).split("\0");
  // The third field of a submodule's line starts with S, and has an M if its tracked files have changed.
  const submodules = [...status.matchAll(/^1 (?!D)\S+ S(\S*) (?:\S+ ){5}(.*)$/gm)].map(([, state = "", path = ""]) => ({
    path,
    isEdited: state.includes("M"),
  }));
  // An empty file is the sandbox's placeholder, and one that the checkout has too was copied from there.
  const isNew = (path: string): boolean =>
    Boolean(lstatSync(join(clone.worktree, path), { throwIfNoEntry: false })?.size) &&
    !existsSync(join(clone.repo, path));
  return {
    tree: tree.trim(),
    diffstat: diffstat.trimEnd(),
    leftOut: [
      ...submodules.map(({ path }) => path),
      ...large.split("\n").filter(Boolean),
      ...ignored.split("\n").filter(isNew),
    ],
    edited: submodules.filter(({ isEdited }) => isEdited).map(({ path }) => path),
  };
}

/** Runs the check, then deletes the files that have appeared since `stage`, so that no later commit picks up its caches. */
export async function runCheck(
  ctx: Context,
  workspace: Workspace,
  command: string,
  options: ScriptOptions,
): Promise<Check> {
  const { hasPassed, output } = await runScript(ctx, workspace, command, options);
  await runScript(ctx, workspace, "git clean --force -d --quiet");
  return { command, hasPassed, output };
}

/** Commits what is staged, with the repository's hooks. Returns the commit, or what the hook that refused it said. */
export async function commitStaged(
  ctx: Context,
  workspace: Workspace,
  message: string,
  options: ScriptOptions = {},
): Promise<{ commit: string } | { refusal: string }> {
  if (lacksSandbox(workspace) && (await runScript(ctx, workspace, HAS_COMMIT_HOOK)).hasPassed) {
    const message = "The commit hooks cannot run without a sandbox, so the work stays in the clone.";
    throw new KitError("ProcessError", message, "Set one up as overkit doctor says, then retry the job.");
  }
  const script = `${lacksSandbox(workspace) ? QUIET_GIT : "git"} commit --quiet --cleanup=whitespace --message=${shellQuote(message)} >&2 && git rev-parse HEAD`;
  const { hasPassed, stdout, output } = await runScript(ctx, workspace, script, options);
  const commit = /^[0-9a-f]{40,64}$/.exec(stdout.trim())?.[0];
  return hasPassed && commit ? { commit } : { refusal: output || "The hook gave no reason." };
}

/** Brings the commit to the user's repository, and returns the branch that `moveBranch` has put it on. Safe to repeat. */
export async function deliver(ctx: Context, workspace: Workspace, commit: string): Promise<string> {
  const { base, clone, scratch } = workspace;
  requireCheckout(clone.repo);
  // A bundle is plain data, whereas fetching from the clone would start git in it.
  const bundle = join(scratch, `${crypto.randomUUID()}.bundle`);
  if (base !== commit) {
    const pack = `git bundle create --quiet ${shellQuote(bundle)} ${base}..refs/overkit/result`;
    await scriptOutput(ctx, workspace, `${QUIET_GIT} update-ref refs/overkit/result ${commit} && ${pack}`);
    await git(ctx, clone.repo, ["-c", "fetch.fsckObjects=true", ...QUIET_FETCH, bundle, "refs/overkit/result"]);
    rmSync(bundle, { force: true });
  }
  const branch = await moveBranch(ctx, clone, commit);
  moveBase(clone, commit);
  return branch;
}

/** The staged work as a patch, for work that has not reached the user's repository. */
export function diffOf(ctx: Context, workspace: Workspace): Promise<string> {
  return scriptOutput(ctx, workspace, `${DIFF} ${workspace.base} --`);
}
