// Running a script in a job's clone. The job can change any file there, so this is the only way to run anything in one.

import * as v from "valibot";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { spawn } from "../../core/subprocess.ts";
import { oneLine, printable } from "../../core/text.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { withoutGitRedirects } from "../../os/git.ts";
import { endProcessGroup, groupLedBy } from "../../os/processes.ts";
import { type Confinement, confinedEnvironment } from "../runner/confinement.ts";

export const CloneSchema = v.object({
  /** The user's checkout. */
  repo: v.string(),
  /** The branch of `repo` that gets the result. */
  branch: v.string(),
  /** The clone's folder. */
  worktree: v.string(),
  /** The branch or commit to start from, unless `branch` exists. Default: the one that is checked out. */
  from: v.optional(v.string()),
  /** Where `from` was when the job was given, in case it has been deleted since. */
  fromCommit: v.optional(v.string()),
  isReadOnly: v.optional(v.boolean()),
});
export type Clone = v.InferOutput<typeof CloneSchema>;

export type Workspace = {
  clone: Clone;
  /** The last commit that `repo` has too. Whatever differs from it is the job's work. */
  base: string;
  /** Missing when the user has lifted every check. */
  confinement?: Confinement;
  /** The job's folder for temporary files and caches. */
  scratch: string;
  /** Hides tokens, and the values of the variables that the job was given. */
  redact(text: string): string;
};

/** `output` is the end of both streams, fit to show. `stdout` is as it came. */
export type ScriptResult = { hasPassed: boolean; stdout: string; output: string };

export type ScriptOptions = { timeoutMs?: number; signal?: AbortSignal };

const KEPT_STDOUT = 8 * 1024 * 1024;
const KEPT_OUTPUT = 6000;
const EXIT_CODE = /\n(\d+)\n$/;

/** Whether the job is meant to be confined on a machine that cannot do it. Code that it could have changed must not run. */
export function lacksSandbox({ confinement }: Workspace): boolean {
  return confinement?.isSandboxed === false;
}

export async function runScript(
  ctx: Context,
  workspace: Workspace,
  script: string,
  { timeoutMs = 10 * MINUTE, signal }: ScriptOptions = {},
): Promise<ScriptResult> {
  const { confinement, clone } = workspace;
  const isSandboxed = confinement?.isSandboxed === true;
  const argv = isSandboxed
    ? [...ctx.commandFor("overkit"), "--worker", "sandbox", JSON.stringify([script, confinement])]
    : ["bash", "-c", script];
  const env: Environment = confinement ? confinedEnvironment(ctx.env, confinement) : withoutGitRedirects(ctx.env);
  const child = spawn(ctx, argv, {
    cwd: clone.worktree,
    env,
    stdin: isSandboxed ? "pipe" : "ignore",
    stdout: "pipe",
    stderr: "pipe",
    detached: true,
  });
  const group = groupLedBy(child.pid);
  const texts = { stdout: "", stderr: "" };
  const reading = Promise.all(
    (["stdout", "stderr"] as const).map(async (name) => {
      for await (const text of child[name].pipeThrough(new TextDecoderStream())) {
        texts[name] += text;
        if (texts[name].length > 2 * KEPT_STDOUT) texts[name] = texts[name].slice(-KEPT_STDOUT);
      }
    }),
  );
  const stopped = new Promise<undefined>((resolve) => signal?.addEventListener("abort", () => resolve(undefined)));
  const exited = signal?.aborted ? undefined : await within(Promise.race([child.exited, stopped]), timeoutMs);
  await endProcessGroup(ctx, group);
  await within(reading, 5 * SECOND);
  const stdout = isSandboxed ? texts.stdout.replace(EXIT_CODE, "") : texts.stdout;
  const code = isSandboxed && exited !== undefined ? Number(EXIT_CODE.exec(texts.stdout)?.[1]) : exited;
  const ending = exited === undefined && (signal?.aborted ? "It was stopped." : "It ran out of time.");
  const shown = (text: string): string =>
    printable(workspace.redact(Bun.stripANSI(text.slice(-2 * KEPT_OUTPUT))))
      .trim()
      .slice(-KEPT_OUTPUT);
  const output = [shown(stdout), shown(texts.stderr), ending].filter(Boolean).join("\n");
  return { hasPassed: code === 0, stdout, output };
}

/** The output of a script that has to succeed. */
export async function scriptOutput(ctx: Context, workspace: Workspace, script: string): Promise<string> {
  const { hasPassed, stdout, output } = await runScript(ctx, workspace, script);
  if (hasPassed) return stdout.trimEnd();
  throw new KitError("ProcessError", `git failed in ${workspace.clone.worktree} (${oneLine(output).slice(-600)}).`);
}

export function redactorFor(ctx: Context, variables: string[]): (text: string) => string {
  // A short value, such as "1" or "test", is no secret and occurs everywhere.
  const values = variables.flatMap((name) => ctx.env[name] ?? []).filter((value) => value.length >= 8);
  return (text) => redactSecrets(values.reduce((rest, value) => rest.replaceAll(value, "[secret]"), text));
}
