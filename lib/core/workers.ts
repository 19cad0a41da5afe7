// A worker is a function that runs in a detached process, so that it outlives the hook or render that needs it.

import type { Context } from "./context.ts";
import type { Executable } from "./paths.ts";
import { startInBackground } from "./subprocess.ts";
import { within } from "./wait.ts";

/** The arguments of each worker, by its name. The table in lib/app/workers/run.ts fills this in. */
// biome-ignore lint/suspicious/noEmptyInterface: the table adds the members
export interface WorkerArguments {}

/**
 * Runs `<executable> --worker <name> <arguments as JSON>`. Every executable can run every worker, so name one that is
 * sure to have been built. Other users can see a command line, so the arguments must hold no secret.
 */
export function startWorker<Name extends keyof WorkerArguments>(
  ctx: Context,
  executable: Executable,
  name: Name,
  args: WorkerArguments[Name],
): Bun.Subprocess {
  return startInBackground(ctx, executable, ["--worker", name, JSON.stringify(args)]);
}

const SESSION_END_WAIT_MS = 1200;

/** For a SessionEnd hook, which Claude Code kills after about 1.5 s, whatever its timeout. Slow work goes on without it. */
export async function finishAfterExit<Name extends keyof WorkerArguments>(
  ctx: Context,
  name: Name,
  args: WorkerArguments[Name],
): Promise<void> {
  await within(startWorker(ctx, "ctx-watch", name, args).exited, SESSION_END_WAIT_MS);
}
