// Puts claude-overnight out of service. Its files are kept in ~/.overnight/retired.
import { copyFileSync, existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { makePrivateFolder, readText } from "../../core/files.ts";
import { saveSetting } from "../../core/save-setting.ts";
import { shownPath } from "../../core/text.ts";
import { mayChangeSchedule } from "../../os/scheduler.ts";
import { ask } from "../../os/scheduler-control.ts";
import { unloadAgent } from "../../os/scheduler-launchd.ts";
import { OLD_COMMANDS, OLD_LAUNCHD_LABEL, OLD_TIMER, oldSchedule } from "./old-tool.ts";
import { nightPath } from "./places.ts";
import { NIGHTS_ENABLED } from "./settings.ts";
import { takeOverQueue } from "./takeover.ts";

/** The scheduler files and slash commands that `retireOldTool` would move. It only reads. */
export function oldToolFiles(ctx: Context): string[] {
  const commands = OLD_COMMANDS.names.map((name) => join(defaultProfile(ctx).dir, "commands", name));
  const own = commands.filter((path) => OLD_COMMANDS.sign.test(readText(path) ?? ""));
  return [...Object.values(oldSchedule(ctx)).filter(existsSync), ...own];
}

/** Stops its schedule and starts ours in its place, moves its commands away and takes its queue. Safe to repeat. */
export async function retireOldTool(ctx: Context): Promise<string[]> {
  const { agent, timer } = oldSchedule(ctx);
  const files = oldToolFiles(ctx);
  const [hasAgent, hasTimer] = [agent, timer].map((path) => files.includes(path));
  if (hasAgent || hasTimer) await saveSetting(ctx, NIGHTS_ENABLED, true);
  const mayControl = (hasAgent || hasTimer) && (await mayChangeSchedule(ctx));
  if (mayControl && hasAgent) await unloadAgent(ctx, OLD_LAUNCHD_LABEL);
  if (mayControl && hasTimer) await ask(ctx, ["systemctl", "--user", "disable", "--now", OLD_TIMER]);
  const kept = nightPath(ctx, "retired");
  for (const path of files) {
    makePrivateFolder(kept);
    copyFileSync(path, join(kept, basename(path)));
    rmSync(path);
  }
  if (mayControl && hasTimer) await ask(ctx, ["systemctl", "--user", "daemon-reload"]);
  const [folder, ...moved] = [kept, ...files].map((path) => shownPath(ctx, path));
  return [...moved.map((path) => `Moved claude-overnight's ${path} to ${folder}.`), ...(await takeOverQueue(ctx))];
}
