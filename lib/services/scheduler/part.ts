// The scheduler entry, as a part of install.

import { rmSync } from "node:fs";
import { findClaude } from "../../clients/claude/client.ts";
import type { Context } from "../../core/context.ts";
import { describeExpected, KitError } from "../../core/errors.ts";
import { installedExecutable } from "../../core/paths.ts";
import { readSetting } from "../../core/settings.ts";
import { run } from "../../core/subprocess.ts";
import { formatDuration, hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { chooseScheduler, mayChangeSchedule, type SchedulerChoice, schedulerNamed } from "../../os/schedulers.ts";
import type { Part, Problem } from "../installer/part.ts";
import {
  KEEPALIVE,
  readLastTick,
  readSchedule,
  recordTick,
  saveSchedule,
  schedulePath,
  TICK_ENABLED,
  withSavedEnvironment,
} from "./tick.ts";

const FALLBACK = "Background tasks run only while you use Claude Code";
const SILENT_AFTER = 10 * MINUTE;

export const schedulerPart: Part = {
  name: "Scheduler",
  async edits(ctx) {
    const files = (await choose(ctx)).scheduler?.files(ctx, tickCommand(ctx)) ?? {};
    return Object.entries(files).map(([path, content]) => ({ kind: "file", path, content }));
  },
  afterInstall: (ctx) => orAdvise(register(ctx), `${FALLBACK}, until you run again: overkit install`),
  beforeUninstall: (ctx) => orAdvise(unregister(ctx), "Remove any entry for overkit tick by hand."),
};

/** What is wrong with the scheduler entry that install made, each with its fix. It only reads. */
export async function scheduleProblems(ctx: Context): Promise<Problem[]> {
  const scheduler = schedulerNamed(readSchedule(schedulePath(ctx))?.scheduler);
  if (!scheduler) return [];
  if (!(await scheduler.isRegistered(ctx, tickCommand(ctx)))) {
    const problem = `The entry for overkit tick is missing from ${scheduler.name}.`;
    return [{ problem, fix: "Run: overkit install", repair: register }];
  }
  const last = readLastTick(ctx)?.scheduledAt ?? ctx.now();
  const silence = {
    problem: `${scheduler.name} has not run overkit tick for ${formatDuration(ctx.now() - last)}.`,
    fix: `Unless the machine has just woken, see that ${scheduler.name} is running, then run: overkit install`,
  };
  return [...(hasElapsed(last, SILENT_AFTER, ctx.now()) ? [silence] : []), ...(await clientProblems(ctx))];
}

// A scheduler that refuses is no reason to fail the rest of an install or uninstall.
async function orAdvise(work: Promise<string[]>, advice: string): Promise<string[]> {
  return await work.catch((error) => [`${describeExpected(error)} ${advice}`]);
}

async function register(ctx: Context): Promise<string[]> {
  const choice = await choose(ctx);
  const { scheduler } = choice;
  if (readSchedule(schedulePath(ctx))?.scheduler !== scheduler?.name) await unregister(ctx);
  if (!readSetting(ctx, TICK_ENABLED)) return [];
  const keepalive = readSetting(ctx, KEEPALIVE)
    ? " They keep your logins renewed; to stop that: swap-guard keepalive off"
    : "";
  if (!scheduler) return [`No scheduler is used, because ${choice.whyNone}. ${FALLBACK}.${keepalive}`];
  // The schedule is saved first, so that uninstall knows of the entry even if this process dies.
  saveSchedule(ctx, scheduler.name);
  recordTick(ctx, true);
  await scheduler.register(ctx, tickCommand(ctx));
  const warnings = (await clientProblems(ctx)).map(({ problem, fix }) => `${problem} ${fix}`);
  return [`Background tasks run every minute, from ${scheduler.name}.${keepalive}`, ...warnings];
}

async function unregister(ctx: Context): Promise<string[]> {
  const scheduler = schedulerNamed(readSchedule(schedulePath(ctx))?.scheduler);
  if (!scheduler || !(await mayChangeSchedule(ctx))) return [];
  await scheduler.unregister(ctx);
  rmSync(schedulePath(ctx), { force: true });
  return [`Removed overkit tick from ${scheduler.name}.`];
}

async function choose(ctx: Context): Promise<SchedulerChoice> {
  if (!readSetting(ctx, TICK_ENABLED)) return { whyNone: `${TICK_ENABLED.key} is false` };
  return await chooseScheduler(ctx, readSchedule(schedulePath(ctx))?.scheduler);
}

// A client that works in the shell may need something that only the shell provides.
async function clientProblems(ctx: Context): Promise<Problem[]> {
  const scheduled = withSavedEnvironment(ctx, schedulePath(ctx));
  const claude = findClaude(scheduled);
  if (claude && (await run(scheduled, [claude, "--version"], { timeoutMs: 20 * SECOND })).code === 0) return [];
  const fix = "From a shell where `claude` works, run: overkit install";
  return [{ problem: "Background tasks cannot start Claude Code.", fix, repair: register }];
}

function tickCommand(ctx: Context): string[] {
  const command = [installedExecutable(ctx.paths, "overkit"), "tick", "--environment", schedulePath(ctx)];
  if (!/\p{Cc}/u.test(command.join(""))) return command;
  const message = "A scheduler cannot run a path that holds a line break or another control character.";
  throw new KitError("ConfigError", message, "Rename the folder, or set OVERKIT_SCHEDULER=none.");
}
