// Runs a repository's set-up and check as a job would, with no model: to try its profile by day, or a merge.

import type { Context } from "../../core/context.ts";
import { onSignals, STOP_SIGNALS } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { openClone, removeClone } from "../../services/clone/clone.ts";
import { lacksSandbox, runScript } from "../../services/clone/workspace.ts";
import { readConfig } from "./config.ts";
import { readProfile } from "./profile.ts";
import { nightPath } from "./settings.ts";

const PRE_COMMIT = "git hook run --ignore-missing pre-commit";

/** Prints each step, and says whether all have passed. With `merge`, it checks that commit and leaves out the hook. */
export async function rehearse(ctx: Context, repo: string, merge?: string): Promise<boolean> {
  const worktree = nightPath(ctx, "clones", `rehearsal-${crypto.randomUUID().slice(0, 6)}`);
  const clone = { repo, branch: "overnight/rehearsal", worktree, from: merge };
  const profile = readProfile(ctx, clone);
  const stop = new AbortController();
  using _signals = onSignals(STOP_SIGNALS, () => stop.abort());
  const limits = { signal: stop.signal, timeoutMs: readConfig(ctx).repoTimeoutMinutes * MINUTE };
  try {
    const workspace = await openClone(ctx, clone, profile);
    for (const warning of workspace.warnings) await ctx.print(oneLine(warning));
    if (lacksSandbox(workspace)) {
      await ctx.print("Nothing was rehearsed, because jobs run no check and no hook without a sandbox.");
      return false;
    }
    const steps = {
      "The set-up": profile.setup,
      "The check": profile.check,
      "The pre-commit hook, if any,": !merge && PRE_COMMIT,
    };
    for (const [name, script] of Object.entries(steps)) {
      if (!script) continue;
      const { hasPassed, output } = await runScript(ctx, workspace, script, limits);
      await ctx.print(hasPassed ? `${name} passes.` : `${name} fails:\n${output}`);
      if (!hasPassed) return false;
    }
    return merge !== undefined || workspace.warnings.length === 0;
  } finally {
    await removeClone(ctx, clone);
  }
}
