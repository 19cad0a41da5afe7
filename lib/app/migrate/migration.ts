// Plans and runs the migration from the tools that overkit replaces.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { describeExpected } from "../../core/errors.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { confirm } from "../../core/input.ts";
import { requireMutex } from "../../core/mutex.ts";
import { oneLine, paintFor, shownPath } from "../../core/text.ts";
import { applyParts, describeChanges, finishParts, inspectParts } from "../../services/installer/engine.ts";
import { choiceOf } from "../../services/installer/manifest.ts";
import { PARTS } from "../install/table.ts";
import { ccherd } from "./ccherd.ts";
import { claudeOvernight } from "./claude-overnight.ts";
import { claudeSwap } from "./claude-swap.ts";
import { overclaude } from "./overclaude.ts";
import { overcodex } from "./overcodex.ts";
import { type MigrationStep, type ReplacedTool, startBackup } from "./steps.ts";

export type MigrationPlan = { name: string; steps: MigrationStep[] }[];

// claude-swap is first because it is the likeliest to fail, and once its logins have moved no old hook or job can
// spend their refresh tokens.
const REPLACED_TOOLS: ReplacedTool[] = [claudeSwap, overclaude, overcodex, ccherd, claudeOvernight];

/** The replaced tools that are still on this machine, each with the steps that take it over. It only reads. */
export function planMigration(ctx: Context): MigrationPlan {
  return REPLACED_TOOLS.map(({ name, plan }) => ({ name, steps: plan(ctx) })).filter(({ steps }) => steps.length > 0);
}

export function describePlan(ctx: Context, plan: MigrationPlan): string {
  const paint = paintFor(ctx);
  return plan
    .map(({ name, steps }) => [paint("bold", name), ...steps.map(({ what }) => `  ${oneLine(what)}`)].join("\n"))
    .join("\n\n");
}

/** Runs the plan, then installs overkit under the names that the old tools have given up. */
export async function runMigration(ctx: Context, plan: MigrationPlan): Promise<void> {
  // The marker names the tools of a run that was killed, which may be gone by now.
  const tools = [...(readText(unfinishedMarker(ctx))?.split("\n") ?? []), ...plan.map(({ name }) => name)];
  // What an old tool provided goes on working, unless the user has declined it.
  const inherited = (name: "policy" | "codex", tool: ReplacedTool): true | undefined =>
    (choiceOf(ctx, name) === undefined && tools.includes(tool.name)) || undefined;
  const choices = { policy: inherited("policy", overclaude), codex: inherited("codex", overcodex) };
  // This throws if the install at the end would fail, while the old tools are still in place.
  await inspectParts(ctx, PARTS, choices);
  using _lock = await requireMutex(ctx, "migrate", 0, "Another overkit migrate is running.");
  const backup = startBackup(ctx);
  writeAtomic(unfinishedMarker(ctx), tools.join("\n"));
  await ctx.print("");
  for (const { name, steps } of plan) {
    for (const step of steps) for (const message of (await step.run(backup)) ?? []) await ctx.print(oneLine(message));
    await ctx.print(`Took over from ${name}.`);
  }
  for (const paragraph of describeChanges(ctx, await applyParts(ctx, PARTS, choices), false))
    await ctx.print(`\n${paragraph}`);
  await ctx.print("");
  await finishParts(ctx, PARTS);
  rmSync(unfinishedMarker(ctx));
  if (existsSync(backup.folder)) await ctx.print(`The backup is ${shownPath(ctx, backup.folder)}.`);
  await ctx.print("Open a new terminal, and type /reload-plugins in open sessions. To check it all: overkit doctor");
}

/** A run that was killed after its last step leaves an empty plan, but has still to install overkit. */
export function wasInterrupted(ctx: Context): boolean {
  return existsSync(unfinishedMarker(ctx));
}

function unfinishedMarker(ctx: Context): string {
  return join(ctx.paths.data, "migration-unfinished");
}

/** Install ends with this offer. Unless it may ask, it only prints the plan. */
export async function offerMigration(ctx: Context, mayAsk: boolean): Promise<void> {
  let plan: MigrationPlan;
  try {
    plan = planMigration(ctx);
  } catch (error) {
    return await ctx.print(`\nAn older tool is here. ${oneLine(describeExpected(error))} Then run: overkit migrate`);
  }
  if (plan.length === 0) return;
  await ctx.print(`\noverkit can take over from these, and keeps a backup:\n\n${describePlan(ctx, plan)}\n`);
  if (mayAsk && (await confirm(ctx, "Take all of this over now?", "--yes"))) await runMigration(ctx, plan);
  else await ctx.print("They were left as they are. To take them over: overkit migrate");
}
