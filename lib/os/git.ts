import type { Context, Environment } from "../core/context.ts";
import { KitError } from "../core/errors.ts";
import { redactSecrets } from "../core/failures.ts";
import { findProgram, type RunOptions, type RunResult, run } from "../core/subprocess.ts";
import { oneLine } from "../core/text.ts";
import { MINUTE } from "../core/time.ts";

// Inherited from a git hook, these would point a command at the user's own checkout.
const REDIRECTS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/;
const KEPT_OUTPUT = 600;

/** Runs git in a folder and returns its result, failed or not. `env` adds variables, or removes those set to undefined. */
export async function tryGit(
  ctx: Context,
  folder: string,
  args: string[],
  options: Partial<Pick<RunOptions, "env" | "detached" | "timeoutMs" | "maxBytes">> = {},
): Promise<RunResult> {
  const program = findProgram(ctx, "git");
  if (!program) throw new KitError("ProcessError", "This needs git, which is not on PATH.", "Install it.");
  return await run(ctx, [program, "-C", folder, "-c", "core.quotePath=false", ...args], {
    timeoutMs: 10 * MINUTE,
    ...options,
    env: { ...withoutGitRedirects(ctx.env), ...options.env },
  });
}

export function withoutGitRedirects(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REDIRECTS.test(name)));
}

/** The output of a command that has to succeed. */
export async function git(ctx: Context, folder: string, args: string[]): Promise<string> {
  const result = await tryGit(ctx, folder, args);
  if (result.code === 0) return result.stdout.trimEnd();
  throw new KitError("ProcessError", `git failed in ${folder} (${complaintOf(result)}).`);
}

/** The end of what a failed command said, as one line. */
export function complaintOf({ stdout, stderr, code, timedOut }: RunResult): string {
  const said = oneLine(redactSecrets(Bun.stripANSI(`${stdout}\n${stderr}`))).trim();
  return said.slice(-KEPT_OUTPUT) || (timedOut ? "no answer" : `exit code ${code}`);
}
