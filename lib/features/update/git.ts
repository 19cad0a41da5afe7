import { dirname } from "node:path";
import type { Context } from "../../core/context.ts";
import { findProgram } from "../../core/subprocess.ts";
import { complaintOf, tryGit } from "../../os/git.ts";
import { type GitSource, refusal } from "./source.ts";

// A credential helper or an SSH agent can raise a dialog of its own, so with nobody there git gets neither.
const NO_HELPERS = ["-c", "credential.helper="];
const NO_QUESTIONS = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GIT_SSH_COMMAND: "ssh -o BatchMode=yes -o IdentityAgent=none",
  SSH_ASKPASS_REQUIRE: "never",
};

export async function clone(ctx: Context, source: GitSource, into: string, isUnattended: boolean): Promise<void> {
  const branch = source.branch ? [`--branch=${source.branch}`] : [];
  const args = ["clone", "--quiet", "--depth=1", ...branch, "--", source.url, into];
  const result = isUnattended
    ? await tryGit(ctx, dirname(into), [...NO_HELPERS, ...args], { env: NO_QUESTIONS, detached: true })
    : await tryGit(ctx, dirname(into), args);
  if (result.code !== 0) throw refusal(source.url, `could not be cloned (${complaintOf(result)})`);
}

/** The remote branch that a checkout follows, as a source. A checkout that follows none has its origin's default. */
export async function upstreamOf(ctx: Context, checkout: string): Promise<string | undefined> {
  if (!findProgram(ctx, "git")) return undefined;
  const ask = async (...args: string[]): Promise<string> => (await tryGit(ctx, checkout, args)).stdout.trim();
  const local = await ask("symbolic-ref", "--short", "HEAD");
  const remote = await ask("config", `branch.${local}.remote`);
  const url = await ask("config", `remote.${remote || "origin"}.url`);
  const branch = (await ask("config", `branch.${local}.merge`)).replace("refs/heads/", "");
  // A relative address would mean another place from another folder.
  return /^\/|:/.test(url) ? `git+${url}${branch && `#${branch}`}` : undefined;
}
