// The life of a job's clone. Beside it is a folder with the same name and ".overkit", for what the job must not change.

import { cpSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { CLIENTS } from "../../accounts/logins/account.ts";
import { noteRepository } from "../../accounts/usage/repositories.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { makePrivateFolder, readText, realPath, writeAtomic } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import { run } from "../../core/subprocess.ts";
import { MINUTE } from "../../core/time.ts";
import { git, tryGit } from "../../os/git.ts";
import { type Confinement, isWithin, PACKAGE_REGISTRIES, privatePaths, sandboxProblem } from "../runner/confinement.ts";
import { createClone } from "./create.ts";
import {
  type Clone,
  redactorFor,
  runScript,
  type ScriptOptions,
  type ScriptResult,
  scriptOutput,
  type Workspace,
} from "./workspace.ts";

const list = v.optional(v.array(v.string()));

/** How jobs in one repository are set up and checked, and what they may reach beyond the usual. */
export const RepoProfileSchema = v.strictObject({
  setup: v.optional(v.string()),
  check: v.optional(v.string()),
  /** Files and folders of the checkout that git ignores and the job needs. */
  copy: list,
  hosts: list,
  readable: list,
  variables: list,
  tools: list,
  mcpServers: list,
  /** The defaults of `overnight add --client` and `--review`. */
  client: v.optional(v.picklist([...CLIENTS, "any"])),
  review: v.optional(v.boolean()),
});
export type RepoProfile = v.InferOutput<typeof RepoProfileSchema> & { isUnconfined?: boolean };

const State = v.object({
  base: v.string(),
  ignored: v.array(v.string()),
  hooks: v.optional(v.string()),
  warnings: v.array(v.string()),
  /** The set-up command that has succeeded here. */
  setup: v.optional(v.string()),
});
type State = v.InferOutput<typeof State>;

// On Linux the sandbox guards these names by mounting something over each, which git would take for new files.
const PLACEHOLDERS = [
  ...[".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".gitconfig", ".gitmodules", ".ripgreprc"],
  ...[".mcp.json", ".vscode", ".idea", ".claude"],
];

// Package managers cache in the home folder, which the job cannot write to.
const CACHES = [
  ...["XDG_CACHE_HOME", "npm_config_cache", "npm_config_store_dir", "COREPACK_HOME"],
  ...["YARN_CACHE_FOLDER", "YARN_GLOBAL_FOLDER", "BUN_INSTALL_CACHE_DIR", "DENO_DIR", "PIP_CACHE_DIR", "UV_CACHE_DIR"],
  ...["POETRY_CACHE_DIR", "CARGO_HOME", "GOPATH", "GOCACHE", "GRADLE_USER_HOME", "BUNDLE_PATH", "NUGET_PACKAGES"],
];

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
  const confinement = profile.isUnconfined ? undefined : await confine(ctx, clone, profile, hooks);
  return { clone, base, scratch, warnings, confinement, redact: redactorFor(ctx, profile.variables ?? []) };
}

export function hasClone(clone: Clone): boolean {
  return (
    existsSync(sidePath(clone, "state.json")) &&
    [clone.worktree, sidePath(clone, "new")].some((path) => existsSync(path))
  );
}

/** Runs the set-up command, unless it has succeeded in this clone before. What it adds is never committed. */
export async function setUpClone(
  ctx: Context,
  workspace: Workspace,
  setup: string,
  options: ScriptOptions,
): Promise<ScriptResult | undefined> {
  const state = readState(workspace.clone);
  if (state.setup === setup) return undefined;
  const untracked = async (): Promise<string[]> =>
    (await scriptOutput(ctx, workspace, "git ls-files -z --others --exclude-standard --directory")).split("\0");
  const before = new Set(await untracked());
  const result = await runScript(ctx, workspace, setup, options);
  const added = (await untracked()).filter((path) => path && !before.has(path)).map(patternFor);
  writeState(workspace.clone, { ...state, ignored: [...state.ignored, ...added], ...(result.hasPassed && { setup }) });
  return result;
}

/** Records that the user's repository has this commit, so that a follow-up builds on it. */
export function moveBase(clone: Clone, base: string): void {
  if (hasClone(clone)) writeState(clone, { ...readState(clone), base });
}

/** Deletes the clone unless it holds something that the user's repository lacks. Says whether it is gone. */
export async function closeClone(ctx: Context, clone: Clone, profile: RepoProfile = {}): Promise<boolean> {
  if (existsSync(clone.worktree) && !clone.isReadOnly) {
    const workspace = await openClone(ctx, clone, profile);
    const script = [
      `test -z "$(git rev-list -1 HEAD --branches --not ${workspace.base})"`,
      'test -z "$(git stash list)"',
      "git status --porcelain -z --ignored --untracked-files=normal --ignore-submodules=none",
    ];
    const { hasPassed, stdout } = await runScript(ctx, workspace, script.join(" && "));
    const isOwn = (path: string): boolean =>
      PLACEHOLDERS.includes(path) ||
      [readState(clone).hooks, ...(profile.copy ?? [])].some((own) => own && isWithin(path, own));
    const left = stdout
      .split("\0")
      .filter((line) => line && !(line.startsWith("!!") && isOwn(line.slice(3).replace(/\/$/, ""))));
    if (!hasPassed || left.length > 0) return false;
  }
  await removeClone(ctx, clone);
  return true;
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
  const isWorktree = lstatSync(join(worktree, ".git"), { throwIfNoEntry: false })?.isFile();
  if (existsSync(worktree) && !isWorktree)
    throw new KitError("StorageError", `${worktree} is not a job's clone.`, "Move it away.");
  await deleteFolder(ctx, sidePath(clone));
  makePrivateFolder(sidePath(clone));
  const folder = sidePath(clone, "new");
  const created = await createClone(ctx, clone, folder);
  await git(ctx, folder, ["config", "core.excludesFile", sidePath(clone, "ignored")]);
  for (const path of copy) {
    const [from, to] = [join(repo, path), join(folder, path)];
    mkdirSync(dirname(to), { recursive: true });
    if (!existsSync(from)) created.warnings.push(`${path} was not copied, because your checkout lacks it.`);
    else if (isWithin(realPath(to), realPath(folder)))
      cpSync(from, to, { recursive: true, dereference: true, force: false });
  }
  if (isWorktree) {
    // Its branch may hold commits that no hook has seen, but they are in the user's repository already.
    cpSync(folder, worktree, {
      recursive: true,
      force: false,
      filter: (path) => isHookPath(path, folder, created.hooks),
    });
  }
  const ignored = [...created.ignored, ...[...PLACEHOLDERS, ...copy].map(patternFor)];
  writeState(clone, { ...created, ignored });
  finishMove(clone);
  noteRepository(ctx, realPath(worktree), repo);
  await forgetWorktree(ctx, clone);
}

function isHookPath(path: string, folder: string, hooks: string | undefined): boolean {
  return hooks !== undefined && (isWithin(join(folder, hooks), path) || isWithin(path, join(folder, hooks)));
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
  const own = join(realPath(dirname(worktree)), worktree.slice(dirname(worktree).length), ".git");
  for (const file of new Bun.Glob("*/gitdir").scanSync({ cwd: records, absolute: true })) {
    if (readText(file)?.trim() === own) rmSync(dirname(file), { recursive: true });
  }
}

async function confine(
  ctx: Context,
  clone: Clone,
  profile: RepoProfile,
  hooks: string | undefined,
): Promise<Confinement> {
  const [folder, side] = [realPath(clone.worktree), realPath(sidePath(clone))];
  const scratch = join(side, "tmp");
  const { unreadable, readable, path } = privatePaths(ctx, clone.repo);
  const others = dirname(folder);
  const caches = CACHES.map((name) => [name, join(scratch, name.toLowerCase())]);
  const guarded = [".git/hooks", ".git/config", ...(hooks ? [hooks] : [])].map((name) => join(folder, name));
  return {
    isSandboxed: !(await sandboxProblem(ctx)),
    writable: [folder, scratch],
    readOnly: clone.isReadOnly ? [folder] : guarded,
    unreadable: [...unreadable, ...(unreadable.some((one) => isWithin(others, one)) ? [] : [others])],
    readable: [...readable, ...(profile.readable ?? []), folder, scratch, join(side, "ignored")],
    hosts: [...PACKAGE_REGISTRIES, ...(profile.hosts ?? [])],
    variables: profile.variables ?? [],
    env: {
      ...Object.fromEntries(caches),
      PATH: path,
      CLAUDE_CODE_TMPDIR: scratch,
      GIT_CONFIG_GLOBAL: "/dev/null",
      POETRY_VIRTUALENVS_IN_PROJECT: "true",
    },
    project: clone.repo,
    privateFolder: side,
    tools: profile.tools ?? [],
    mcpServers: profile.mcpServers ?? [],
  };
}

async function deleteFolder(ctx: Context, folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  // Go makes the folders of its module cache read-only.
  await run(ctx, ["chmod", "-R", "u+rwX", folder], { timeoutMs: 10 * MINUTE });
  rmSync(folder, { recursive: true, force: true });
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
  writeAtomic(sidePath(clone, "ignored"), `${state.ignored.join("\n")}\n`);
  writeAtomic(sidePath(clone, "state.json"), JSON.stringify(state));
}
