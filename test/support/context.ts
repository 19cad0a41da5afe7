import { join } from "node:path";
import type { Context, Main } from "../../lib/core/context.ts";
import { findPaths } from "../../lib/core/place.ts";
import { compiledKit } from "./build.ts";
import type { Sandbox } from "./sandbox.ts";

export type TestContext = Context & {
  stdout: string;
  stderr: string;
  /** Stops the clock at this time. Until then it is the real one. */
  setNow(time: number): void;
  /** Stops the clock this much later than it shows. */
  advance(ms: number): void;
};

/** A context for calling overkit's code in the test's own process. `overrides.env` is laid over the sandbox's. */
export function contextIn(box: Sandbox, overrides: Partial<Context> = {}): TestContext {
  const { env, cwd } = box.launch({ env: overrides.env });
  let stoppedAt: number | undefined;
  const ctx: TestContext = {
    paths: findPaths(box.home, env, {}),
    cwd,
    pid: process.pid,
    platform: box.platform,
    executable: process.execPath,
    commandFor: (name) => [join(compiledKit(), name)],
    now: () => stoppedAt ?? Date.now(),
    stdin: async () => "",
    print: async (text) => {
      ctx.stdout += `${text}\n`;
    },
    notice: async (text) => {
      ctx.stderr += `${text}\n`;
    },
    isTerminal: () => false,
    columns: () => Infinity,
    ...overrides,
    env,
    stdout: "",
    stderr: "",
    setNow: (time) => {
      stoppedAt = time;
    },
    advance: (ms) => ctx.setNow(ctx.now() + ms),
  };
  return ctx;
}

/** Runs an executable's `main` in the test's own process. `output` is its stdout and then its stderr. */
export async function runMain(box: Sandbox, main: Main, argv: string[]): Promise<{ code: number; output: string }> {
  const ctx = contextIn(box);
  return { code: await main(ctx, argv), output: ctx.stdout + ctx.stderr };
}
