// The life of a job's clone. Beside it is a folder with the same name and ".overkit", for what the job must not change.

import { cpSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import * as v from "valibot";
import { noteRepository } from "../../accounts/usage/repositories.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { listFolder, makePrivateFolder, readText, realPath, writeAtomic } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import { run } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { git, tryGit } from "../../os/git.ts";
import { isWithin } from "../runner/confinement.ts";
import { confine, type RepoProfile } from "./confine.ts";
import { CreatedSchema, createClone } from "./create.ts";
import { type Clone, redactorFor, runScript, type ScriptOptions, scriptOutput, type Workspace } from "./workspace.ts";

const State = v.object({
  ...CreatedSchema.entries,
  /** The first `base`. */
  start: v.string(),
  /** The set-up command that has succeeded here. */
  setup: v.optional(v.string()),
});
type State = v.InferOutput<typeof State>;

// On Linux the sandbox guards these names by mounting something over each, which git would take for new files.
const PLACEHOLDERS = [
  ...[".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".gitconfig", ".gitmodules", ".ripgreprc"],
  ...[".mcp.json", ".vscode", ".idea", ".claude"],
];

export const LFS_POINTER = "-G'^oid sha256:'";

/** Reuses what an earlier run has left. A worktree that 0.1.0 left becomes a clone, with its files as they are. */
export async function openClone(
  ctx: Context,
  clone: Clone,
  profile: RepoProfile = {},
): Promise<Workspace & { warnings: string[] }> {
  if (!hasClone(clone)) await makeClone(ctx, clone, profile);
  finishMove(clone);
  const { base, warnings, hooks } = readState(clone);
  const scratch = sidePath(clone, "tmp");
  makePrivateFolder(scratch);
  // On macOS a job could put a link in the place of a folder that it may write to.
  const link = [clone.worktree, scratch].find((path) => lstatSync(path).isSymbolicLink());
  if (link) throw new KitError("StorageError", `${link} has become a link.`, "Delete it.");
  const confinement = profile.isUnconfined
    ? undefined
    : await confine(ctx, clone, profile, { sideFolder: sidePath(clone), hooks });
  const workspace = { clone, base, scratch, warnings, confinement, redact: redactorFor(ctx, profile.variables ?? []) };
  writeIgnored(workspace);
  return workspace;
}

/** Whether there is a clone, or a worktree that `openClone` would turn into one. */
export function hasFiles(clone: Clone): boolean {
  return hasClone(clone) || isWorktree(clone);
}

// A worktree's .git is a file.
function isWorktree({ worktree }: Clone): boolean {
  return lstatSync(join(worktree, ".git"), { throwIfNoEntry: false })?.isFile() === true;
}

function hasClone(clone: Clone): boolean {
  return (
    existsSync(sidePath(clone, "state.json")) &&
    [clone.worktree, sidePath(clone, "new")].some((path) => existsSync(path))
  );
}

/** Runs the set-up command, unless it has succeeded in this clone before, and throws if it fails. What it adds is never committed. */
export async function setUpClone(
  ctx: Context,
  workspace: Workspace,
  setup: string,
  options: ScriptOptions,
): Promise<void> {
  const state = readState(workspace.clone);
  if (state.setup === setup) return;
  const untracked = async (): Promise<string[]> =>
    (await scriptOutput(ctx, workspace, "git ls-files -z --others --exclude-standard --directory")).split("\0");
  const before = new Set(await untracked());
  const result = await runScript(ctx, workspace, setup, options);
  const added = (await untracked()).filter((path) => path && !before.has(path)).map(patternFor);
  writeState(workspace.clone, { ...state, ignored: [...state.ignored, ...added], ...(result.hasPassed && { setup }) });
  writeIgnored(workspace);
  if (result.hasPassed || options.signal?.aborted) return;
  const message = `The set-up failed (${setup}): ${oneLine(result.output).slice(-600)}`;
  throw new KitError("ProcessError", message, "To try it by itself, run: overnight trust --rehearse");
}

/** Records that the user's repository has this commit, so that a follow-up builds on it. */
export function moveBase(clone: Clone, base: string): void {
  if (hasClone(clone)) writeState(clone, { ...readState(clone), base });
}

/** Deletes the clone unless it holds something that the user's repository lacks. Says whether it is gone. */
export async function closeClone(ctx: Context, clone: Clone, profile: RepoProfile = {}): Promise<boolean> {
  if (existsSync(clone.worktree) && !clone.isReadOnly) {
    const workspace = await openClone(ctx, clone, profile);
    const { hooks } = readState(clone);
    const script = [
      `test -z "$(git rev-list -1 --branches HEAD --not ${workspace.base})$(git stash list)"`,
      noSubmoduleOrLfsWork(clone),
      "git status --porcelain -z --ignored --untracked-files=normal --ignore-submodules=none",
    ];
    const { hasPassed, stdout } = await runScript(ctx, workspace, script.join(" && "));
    const isOwn = (path: string): boolean =>
      PLACEHOLDERS.some((name) => isWithin(path, name))
        ? isEmpty(join(clone.worktree, path))
        : [hooks, ...(profile.copy ?? [])].some((own) => own && isWithin(path, own));
    const left = stdout
      .split("\0")
      .filter((line) => line && !(line.startsWith("!!") && isOwn(line.slice(3).replace(/\/$/, ""))));
    if (!hasPassed || left.length > 0) return false;
  }
  await removeClone(ctx, clone);
  return true;
}

/** Whether its commits point to a submodule's commit or a file in Git LFS, of which it may hold the only copy. */
export async function hasSubmoduleOrLfsWork(ctx: Context, workspace: Workspace): Promise<boolean> {
  return !(await runScript(ctx, workspace, noSubmoduleOrLfsWork(workspace.clone))).hasPassed;
}

// A shell condition. 160000 is the mode of a submodule.
function noSubmoduleOrLfsWork(clone: Clone): string {
  const range = `${readState(clone).start} HEAD`;
  return [
    `! git diff --raw --ignore-submodules=none ${range} | grep -q '^:[0-9]* 160000'`,
    `test -z "$(git diff --name-only --no-textconv ${LFS_POINTER} ${range})"`,
  ].join(" && ");
}

/** Deletes the clone, or the worktree that 0.1.0 made, whatever it holds. The branch in the user's repository stays. */
export async function removeClone(ctx: Context, clone: Clone): Promise<void> {
  const side = sidePath(clone);
  makePrivateFolder(side);
  // After this rename, a removal that is cut short leaves nothing that passes for a clone.
  if (existsSync(clone.worktree)) renameSync(clone.worktree, join(side, `old-${crypto.randomUUID()}`));
  await deleteFolder(ctx, side);
  await forgetWorktree(ctx, clone);
}

async function makeClone(ctx: Context, clone: Clone, { copy = [] }: RepoProfile): Promise<void> {
  const { repo, worktree } = clone;
  if (existsSync(worktree) && !isWorktree(clone))
    throw new KitError("StorageError", `${worktree} is not a job's clone.`, "Move it away.");
  await deleteFolder(ctx, sidePath(clone));
  makePrivateFolder(sidePath(clone));
  const folder = sidePath(clone, "new");
  const created = await createClone(ctx, clone, folder);
  await git(ctx, folder, ["config", "core.excludesFile", relative(worktree, sidePath(clone, "ignored"))]);
  for (const path of copy) {
    const [from, to] = [join(repo, path), join(folder, path)];
    mkdirSync(dirname(to), { recursive: true });
    if (!existsSync(from)) created.warnings.push(`${path} was not copied, because your checkout lacks it.`);
    else if (isWithin(realPath(to), realPath(folder)))
      cpSync(from, to, { recursive: true, dereference: true, force: false });
  }
  const copied = await git(ctx, folder, ["ls-files", "-z", "--others", "--directory"]);
  const added = copied.split("\0").filter(Boolean);
  if (isWorktree(clone))
    for (const path of added) cpSync(join(folder, path), join(worktree, path), { recursive: true, force: false });
  const ignored = [...created.ignored, ...[...copy, ...added].map(patternFor)];
  writeState(clone, { ...created, start: created.base, ignored });
  finishMove(clone);
  noteRepository(ctx, realPath(worktree), repo);
  await forgetWorktree(ctx, clone);
}

// The state is written first, so a move that was cut short can always be completed.
function finishMove(clone: Clone): void {
  const [folder, gitFolder] = [sidePath(clone, "new"), sidePath(clone, "new", ".git")];
  if (!existsSync(gitFolder)) return;
  if (!existsSync(clone.worktree)) {
    renameSync(folder, clone.worktree);
    return;
  }
  rmSync(join(clone.worktree, ".git"), { force: true });
  renameSync(gitFolder, join(clone.worktree, ".git"));
  rmSync(folder, { recursive: true });
}

// Git keeps a worktree's branch locked until it forgets the worktree, and refuses to while the folder has other contents.
async function forgetWorktree(ctx: Context, { repo, worktree }: Clone): Promise<void> {
  if (!existsSync(join(repo, ".git"))) return;
  const records = (
    await tryGit(ctx, repo, ["rev-parse", "--path-format=absolute", "--git-path", "worktrees"])
  ).stdout.trim();
  if (!records || !existsSync(records)) return;
  const own = join(realPath(dirname(worktree)), basename(worktree), ".git");
  for (const file of new Bun.Glob("*/gitdir").scanSync({ cwd: records, absolute: true })) {
    if (readText(file)?.trim() === own) rmSync(dirname(file), { recursive: true });
  }
}

async function deleteFolder(ctx: Context, folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  // Go makes the folders of its module cache read-only.
  await run(ctx, ["chmod", "-R", "u+rwX", folder], { timeoutMs: 10 * MINUTE });
  rmSync(folder, { recursive: true, force: true });
}

function writeIgnored({ clone, confinement }: Workspace): void {
  const patterns = [...readState(clone).ignored, ...(confinement?.isSandboxed ? PLACEHOLDERS.map(patternFor) : [])];
  writeAtomic(sidePath(clone, "ignored"), `${patterns.join("\n")}\n`, { durable: false });
}

function isEmpty(path: string): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found?.isDirectory() ? listFolder(path).every((name) => isEmpty(join(path, name))) : !found?.size;
}

function patternFor(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;
}

function sidePath({ worktree }: Clone, ...parts: string[]): string {
  return join(`${worktree}.overkit`, ...parts);
}

function readState(clone: Clone): State {
  const path = sidePath(clone, "state.json");
  const state = parseJson(State, readText(path));
  if (state) return state;
  throw new KitError("StorageError", `${path} is damaged.`, `The job's files are in ${clone.worktree}.`);
}

function writeState(clone: Clone, state: State): void {
  writeAtomic(sidePath(clone, "state.json"), JSON.stringify(state));
}
