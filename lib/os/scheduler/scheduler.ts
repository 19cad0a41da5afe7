// A system scheduler runs one command every minute. Each is controlled through its own command-line tool.
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { findProgram, type RunResult, run } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";

export type Scheduler = {
  name: string;
  isAvailable(ctx: Context): Promise<boolean>;
  /** Each file that must be in place before `register`, by path. */
  files(ctx: Context, command: string[]): Record<string, string>;
  register(ctx: Context, command: string[]): Promise<void>;
  isRegistered(ctx: Context, command: string[]): Promise<boolean>;
  /** Comes before the files are deleted. It does no harm when nothing is registered. */
  unregister(ctx: Context): Promise<void>;
};

const NOT_INSTALLED: RunResult = { code: 127, stdout: "", stderr: "it is not installed", timedOut: false };

export async function runTool(ctx: Context, [name = "", ...args]: string[], stdin?: string): Promise<RunResult> {
  const program = findProgram(ctx, name);
  if (!program) return NOT_INSTALLED;
  // Some answers are told apart only by their English wording.
  return await run(ctx, [program, ...args], { stdin, env: { ...ctx.env, LC_ALL: "C" }, timeoutMs: 20 * SECOND });
}

export async function succeeds(ctx: Context, command: string[]): Promise<boolean> {
  return (await runTool(ctx, command)).code === 0;
}

export async function runToolOrThrow(ctx: Context, command: string[], stdin?: string): Promise<void> {
  const result = await runTool(ctx, command, stdin);
  if (result.code !== 0) throw toolError(command, result);
}

export function toolError(command: string[], result: RunResult): KitError {
  const cause = oneLine(result.stderr).trim() || (result.timedOut ? "no answer" : `exit code ${result.code}`);
  return new KitError("ProcessError", `${command.join(" ")} failed (${cause}).`);
}
