// Moves commits between this machine's checkout and another machine's, with git over ssh.

import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { complaintOf, tryGit } from "../../os/git.ts";
import { gitOverSsh } from "../../os/ssh.ts";
import { QUIET_FETCH } from "./branch.ts";
import { NO_HOOKS } from "./create.ts";

type RemoteRepo = { host: string; path: string };

/** The ref keeps git there from pruning the commit. No branch or file of that checkout changes. */
export function pushCommit(ctx: Context, repo: string, remote: RemoteRepo, commit: string): Promise<void> {
  const push = ["push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
  return transfer(ctx, repo, remote, push, `${commit}:refs/overkit/queued/${commit}`);
}

/** Fetches the branch's commits, and moves no ref. */
export function fetchBranch(ctx: Context, repo: string, remote: RemoteRepo, branch: string): Promise<void> {
  return transfer(ctx, repo, remote, ["-c", "fetch.fsckObjects=true", ...QUIET_FETCH], `refs/heads/${branch}`);
}

async function transfer(
  ctx: Context,
  repo: string,
  { host, path }: RemoteRepo,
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
