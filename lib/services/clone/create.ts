// Fills a new clone from the user's checkout. No job has touched it yet, so git may run in it unconfined.

import { cpSync, existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, realPath } from "../../core/files.ts";
import { complaintOf, git, tryGit } from "../../os/git.ts";
import { isWithin } from "../runner/confinement.ts";
import type { Clone } from "./workspace.ts";

export const CreatedSchema = v.object({
  base: v.string(),
  /** The patterns that the user's git ignores besides the repository's own. */
  ignored: v.array(v.string()),
  /** The folder of hooks, where that is part of the working tree. */
  hooks: v.optional(v.string()),
  warnings: v.array(v.string()),
});
type Created = v.InferOutput<typeof CreatedSchema>;

export const NO_HOOKS = ["-c", "core.hooksPath=/dev/null"];
// The sandbox hides the user's git config, which can hold tokens. These keys decide what a commit looks like.
const CARRIED_KEYS = "^(user\\.(name|email)|core\\.(autocrlf|eol|commentchar)|filter\\.lfs\\..*)$";
const FALLBACK_AUTHOR = ["user.name\novernight", "user.email\novernight@localhost"];

export async function createClone(ctx: Context, clone: Clone, folder: string): Promise<Created> {
  const { repo, branch } = clone;
  const base = await startingCommit(ctx, clone);
  // A hard link would let the job write to the user's objects, and the sandbox would hide those of an alternate.
  const copying = ["--no-hardlinks", "--dissociate", "--no-checkout", "--template=", "--origin=origin"];
  await git(ctx, repo, [...NO_HOOKS, "clone", "--quiet", ...copying, "--", repo, folder]);
  // A clone of a shallow repository has only the commits that a ref leads to.
  if (!(await commitOf(ctx, folder, base))) await git(ctx, folder, [...NO_HOOKS, "fetch", "--quiet", "origin", base]);
  const carried = await tryGit(ctx, repo, ["config", "--null", "--get-regexp", CARRIED_KEYS]);
  for (const entry of [...FALLBACK_AUTHOR, ...carried.stdout.split("\0").filter(Boolean)]) {
    const [key = "", value = "true"] = entry.split("\n");
    await git(ctx, folder, ["config", "--", key, value]);
  }
  await git(ctx, folder, [...NO_HOOKS, "checkout", "--quiet", "-B", branch, base]);
  const others = (await git(ctx, folder, ["for-each-ref", "--format=%(refname)", "refs/heads"])).split("\n");
  for (const ref of others)
    if (ref !== `refs/heads/${branch}`) await git(ctx, folder, [...NO_HOOKS, "update-ref", "-d", ref]);
  const warnings = await fillSubmodules(ctx, repo, folder);
  await git(ctx, folder, [...NO_HOOKS, "remote", "remove", "origin"]);
  return { base, warnings, hooks: await copyHooks(ctx, repo, folder), ignored: await ignoredByUser(ctx, repo) };
}

/** Without this check, git would look upwards and might find another repository. */
export function requireCheckout(repo: string): void {
  if (!existsSync(join(repo, ".git"))) throw new KitError("ValidationError", `${repo} is no longer a git checkout.`);
}

export async function commitOf(ctx: Context, repo: string, name: string): Promise<string | undefined> {
  const found = await tryGit(ctx, repo, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]);
  return found.code === 0 ? found.stdout.trim() : undefined;
}

async function startingCommit(ctx: Context, { repo, branch, from = "HEAD", fromCommit }: Clone): Promise<string> {
  requireCheckout(repo);
  for (const name of [`refs/heads/${branch}`, from, fromCommit ?? from]) {
    const commit = await commitOf(ctx, repo, name);
    if (commit) return commit;
  }
  throw new KitError("ValidationError", `${repo} no longer has ${from}.`);
}

/** Each comes from the user's own copy if that has the commit, which needs no network and no key. Returns what failed. */
async function fillSubmodules(ctx: Context, source: string, folder: string): Promise<string[]> {
  const listed = await tryGit(ctx, folder, ["config", "--null", "--file=.gitmodules", "--get-regexp", "\\.path$"]);
  const warnings: string[] = [];
  for (const entry of listed.stdout.split("\0").filter(Boolean)) {
    const [key = "", path = ""] = entry.split("\n");
    const [own, copy, urlKey] = [join(source, path), join(folder, path), key.replace(/path$/, "url")];
    if (!isWithin(copy, folder) || !existsSync(copy)) continue;
    const update = async (url: string, options: string[]): ReturnType<typeof tryGit> => {
      await git(ctx, folder, ["config", "--", urlKey, url]);
      const args = [...NO_HOOKS, ...options, "submodule", "update", "--init", "--checkout", "--", path];
      return await tryGit(ctx, folder, args, { detached: true, env: { GIT_TERMINAL_PROMPT: "0" } });
    };
    const hasOwn = existsSync(join(own, ".git"));
    // As a URL, the path is fetched from instead of hard-linked.
    let result = hasOwn ? await update(`file://${own}`, ["-c", "protocol.file.allow=always"]) : undefined;
    if (result?.code !== 0) {
      const url = await userUrl(ctx, source, urlKey);
      if (url && existsSync(join(copy, ".git"))) await tryGit(ctx, copy, ["remote", "set-url", "origin", "--", url]);
      if (url) result = await update(url, []);
    }
    // The URL may hold a token.
    await tryGit(ctx, folder, ["config", "--", urlKey, own]);
    if (existsSync(join(copy, ".git"))) await tryGit(ctx, copy, [...NO_HOOKS, "remote", "remove", "origin"]);
    if (result?.code === 0) warnings.push(...(await fillSubmodules(ctx, own, copy)));
    else
      warnings.push(`The submodule ${path} is missing (${result ? complaintOf(result) : "your checkout lacks it"}).`);
  }
  return warnings;
}

// The clone's own .gitmodules may be an earlier job's work, so it does not choose where the user's keys are sent.
async function userUrl(ctx: Context, source: string, key: string): Promise<string | undefined> {
  if (!existsSync(join(source, ".git"))) return undefined;
  const read = async (...args: string[]): Promise<string> =>
    (await tryGit(ctx, source, ["config", ...args])).stdout.trim();
  const url = (await read("--", key)) || (await read("--file=.gitmodules", "--", key));
  if (!/^\.\.?\//.test(url)) return url || undefined;
  const [, host = "", path = ""] =
    /^(\w+:\/\/[^/]*|[^/]*:)?(.*)$/.exec((await read("remote.origin.url")) || source) ?? [];
  return host + join(path, url);
}

async function copyHooks(ctx: Context, repo: string, folder: string): Promise<string | undefined> {
  const hooks = resolve(repo, await git(ctx, repo, ["rev-parse", "--git-path", "hooks"]));
  const inTree = isWithin(hooks, repo) && !isWithin(hooks, join(repo, ".git")) ? relative(repo, hooks) : undefined;
  const target = join(folder, inTree || ".git/hooks");
  if (inTree) await git(ctx, folder, ["config", "core.hooksPath", inTree]);
  if (!isWithin(realPath(dirname(target)), realPath(folder)) || !isWithin(realPath(target), realPath(folder)))
    throw new KitError(
      "ValidationError",
      `The folder of hooks, ${inTree}, is a link that leads out of the repository.`,
    );
  mkdirSync(target, { recursive: true });
  // Git skips a link whose target the sandbox hides. Hooks that the starting commit has are left as they are.
  const filter = (path: string): boolean => existsSync(path);
  if (existsSync(hooks) && hooks !== "/dev/null")
    cpSync(hooks, target, { recursive: true, dereference: true, force: false, filter });
  // husky generates `.husky/_`, whose scripts only call those of the folder above.
  return inTree && (basename(inTree) === "_" ? dirname(inTree) : inTree);
}

async function ignoredByUser(ctx: Context, repo: string): Promise<string[]> {
  const named = (await tryGit(ctx, repo, ["config", "--type=path", "core.excludesFile"])).stdout.trim();
  const local = await git(ctx, repo, ["rev-parse", "--git-path", "info/exclude"]);
  const files = [named || join(ctx.paths.userConfig, "git/ignore"), local];
  return files.flatMap((file) => readText(resolve(repo, file))?.split(/\r?\n/) ?? []);
}
