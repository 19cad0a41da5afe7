import { appendFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "./context.ts";
import { describeError, expectedError } from "./errors.ts";
import { makePrivateFolder, readText } from "./files.ts";
import { parseJsonObject } from "./json.ts";
import { isAhead } from "./time.ts";

export type LoggedFailure = { at: number; where: string; message: string; stack?: string };

const ROTATE_AT_BYTES = 256 * 1024;

/** Runs work that must never break its caller, such as a hook. A failure is logged for doctor and gives undefined. */
export async function quietly<T>(ctx: Context, where: string, work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    await logFailure(ctx, where, error);
    return undefined;
  }
}

export async function logFailure(ctx: Context, where: string, error: unknown): Promise<void> {
  const message = redactSecrets(describeError(error)).slice(0, 1000);
  const stack = error instanceof Error && !expectedError(error) ? error.stack : undefined;
  const failure: LoggedFailure = { at: ctx.now(), where, message, stack: stack && redactSecrets(stack).slice(0, 2000) };
  try {
    const path = failureLog(ctx);
    makePrivateFolder(ctx.paths.data);
    appendFileSync(path, `${JSON.stringify(failure)}\n`, { mode: 0o600 });
    if (statSync(path).size > ROTATE_AT_BYTES) renameSync(path, `${path}.old`);
  } catch {
    await ctx.notice(`overkit: ${where}: ${failure.message}`);
  }
}

/** Logs an unexpected error with its stack, and gives what to tell the user instead. */
export async function reportBug(ctx: Context, where: string, error: unknown): Promise<string> {
  await logFailure(ctx, where, error);
  const message = redactSecrets(describeError(error)).split("\n")[0]?.replace(/\.?$/, ".");
  return `${message} This was not expected. Try overkit doctor, or report it with the last line of ${failureLog(ctx)}`;
}

export function recentFailures(ctx: Context, since: number): LoggedFailure[] {
  return [`${failureLog(ctx)}.old`, failureLog(ctx)]
    .flatMap((path) => readText(path)?.split("\n") ?? [])
    .flatMap((line) => (parseJsonObject(line) as LoggedFailure | undefined) ?? [])
    .filter((failure) => failure.at >= since && !isAhead(failure.at, ctx.now()));
}

const SECRETS =
  /\b(?:sk-[\w-]{8,}|eyJ[\w-]+\.[\w-]+\.[\w-]*|(?:gh[pousr]|github_pat|[sr]k_live)_\w{20,}|npm_[a-zA-Z\d]{36}|(?:glpat|xox[abprs]|pypi)-[\w-]{20,}|A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35})/g;

/** Hides API keys, access tokens and JWTs in text that another program wrote. */
export function redactSecrets(text: string): string {
  return text.replace(SECRETS, "[secret]");
}

export function failureLog(ctx: Context): string {
  return join(ctx.paths.data, "failures.jsonl");
}
