// A real hook or render may take a handoff, move a login or start a probe. So each is tried in an empty home.
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { recentFailures } from "../../core/failures.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { resolvePaths } from "../../core/paths.ts";
import { scratchFolder } from "../../core/scratch.ts";
import { run } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import { LAUNCH_MUTEX } from "../../views/statusline/background.ts";

export type Trial = { stdout: string; failure?: string };

export async function tryOut(ctx: Context, command: string[], input: object): Promise<Trial> {
  using home = scratchFolder(ctx);
  const inside = { ...ctx, paths: resolvePaths(home.path, {}) };
  // A background refresh would outlive the folder.
  using _refresh = await acquireMutex(inside, LAUNCH_MUTEX);
  const env = { HOME: home.path, PATH: ctx.env.PATH };
  const stdin = JSON.stringify({ session_id: "doctor", cwd: home.path, ...input });
  try {
    const { code, stdout, stderr, timedOut } = await run(ctx, command, { env, stdin, timeoutMs: 30 * SECOND });
    if (code === 0) return { stdout, failure: recentFailures(inside, 0)[0]?.message };
    return { stdout, failure: timedOut ? "It gave no answer in 30 s." : stderr.trim() || `Its exit code was ${code}.` };
  } catch (error) {
    return { stdout: "", failure: describeError(error) };
  }
}
