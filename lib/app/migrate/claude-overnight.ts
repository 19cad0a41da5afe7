// Takes over from claude-overnight 0.7. Its schedule and slash commands are moved to ~/.overnight/retired.

import { copyFileSync, existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { makePrivateFolder, readText } from "../../core/files.ts";
import { saveSetting } from "../../core/save-setting.ts";
import { shownPath } from "../../core/text.ts";
import { NIGHTS_ENABLED, nightPath } from "../../features/overnight/settings.ts";
import { mayChangeSchedule } from "../../os/scheduler/choose.ts";
import { agentsFolder, unloadAgent } from "../../os/scheduler/launchd.ts";
import { runTool } from "../../os/scheduler/scheduler.ts";
import { hasOldJobs, takeOverQueue } from "./claude-overnight-queue.ts";
import type { ReplacedTool } from "./steps.ts";
import { retirePythonCommand } from "./steps.ts";

const OLD_LAUNCHD_LABEL = "com.claude-overnight.runner";
const OLD_TIMER = "claude-overnight.timer";

/** A file of one of these names is the old tool's only if it runs that tool. */
const OLD_COMMANDS = {
  names: ["queue.md", "followup.md", "status.md"],
  signature: /claude-overnight|Bash\(overnight /,
};

export const claudeOvernight: ReplacedTool = {
  name: "claude-overnight",
  plan(ctx) {
    const files = oldToolFiles(ctx).map((path) => shownPath(ctx, path));
    const what = files.length > 0 ? `Take its queue, and retire ${files.join(", ")}` : "Take its queue";
    return [
      ...(files.length > 0 || hasOldJobs(ctx) ? [{ what, run: () => retireClaudeOvernight(ctx) }] : []),
      ...retirePythonCommand(ctx, "overnight", "overnight"),
    ];
  },
};

function oldSchedule(ctx: Context): { agent: string; timer: string; service: string } {
  // claude-overnight does not follow XDG_CONFIG_HOME.
  const units = join(ctx.paths.home, ".config/systemd/user");
  const agent = join(agentsFolder(ctx), `${OLD_LAUNCHD_LABEL}.plist`);
  return { agent, timer: join(units, OLD_TIMER), service: join(units, "claude-overnight.service") };
}

/** The scheduler files and slash commands that `retireClaudeOvernight` would move. It only reads. */
function oldToolFiles(ctx: Context): string[] {
  const commands = OLD_COMMANDS.names.map((name) => join(defaultProfile(ctx).dir, "commands", name));
  const own = commands.filter((path) => OLD_COMMANDS.signature.test(readText(path) ?? ""));
  return [...Object.values(oldSchedule(ctx)).filter(existsSync), ...own];
}

/** Replaces its schedule with overkit's, moves its commands away and takes its queue. Safe to repeat. */
export async function retireClaudeOvernight(ctx: Context): Promise<string[]> {
  const { agent, timer } = oldSchedule(ctx);
  const files = oldToolFiles(ctx);
  const [hasAgent, hasTimer] = [agent, timer].map((path) => files.includes(path));
  if (hasAgent || hasTimer) await saveSetting(ctx, NIGHTS_ENABLED, true);
  const mayControl = (hasAgent || hasTimer) && (await mayChangeSchedule(ctx));
  if (mayControl && hasAgent) await unloadAgent(ctx, OLD_LAUNCHD_LABEL);
  if (mayControl && hasTimer) await runTool(ctx, ["systemctl", "--user", "disable", "--now", OLD_TIMER]);
  const kept = nightPath(ctx, "retired");
  for (const path of files) {
    makePrivateFolder(kept);
    copyFileSync(path, join(kept, basename(path)));
    rmSync(path);
  }
  if (mayControl && hasTimer) await runTool(ctx, ["systemctl", "--user", "daemon-reload"]);
  const [folder, ...moved] = [kept, ...files].map((path) => shownPath(ctx, path));
  return [...moved.map((path) => `Moved claude-overnight's ${path} to ${folder}.`), ...(await takeOverQueue(ctx))];
}
