import { existsSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { describeError, expectedError, KitError } from "../../core/errors.ts";
import { canPrompt, confirm } from "../../core/input.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { oneLine, paintFor, shownPath } from "../../core/text.ts";
import { applyParts, inspectParts } from "../../services/installer/engine.ts";
import { describeFindings, finishParts } from "../../services/installer/report.ts";
import { PARTS } from "../install/table.ts";
import { startBackup } from "./backup.ts";
import { ccherd } from "./ccherd.ts";
import { claudeOvernight } from "./claude-overnight.ts";
import { claudeSwap } from "./claude-swap.ts";
import { overclaude } from "./overclaude.ts";
import { overcodex } from "./overcodex.ts";
import type { OldTool, Task } from "./steps.ts";

export type Plan = { name: string; tasks: Task[] }[];

// The logins come first: it is the step most likely to be refused, and after it no old hook or job can spend one.
const OLD_TOOLS: OldTool[] = [claudeSwap, overclaude, overcodex, ccherd, claudeOvernight];

/** The tools that are still here, each with what taking it over means. It only reads. */
export async function planMove(ctx: Context): Promise<Plan> {
  const plan: Plan = [];
  for (const tool of OLD_TOOLS) plan.push({ name: tool.name, tasks: await tool.plan(ctx) });
  return plan.filter(({ tasks }) => tasks.length > 0);
}

export function describePlan(ctx: Context, plan: Plan): string {
  const paint = paintFor(ctx);
  return plan
    .map(({ name, tasks }) => [paint("bold", name), ...tasks.map(({ what }) => `  ${oneLine(what)}`)].join("\n"))
    .join("\n\n");
}

/** Carries the plan out, and installs the kit in the places that have come free. */
export async function moveIn(ctx: Context, plan: Plan): Promise<void> {
  // Whatever would stop the install must stop this before the old tools are gone.
  await inspectParts(ctx, PARTS);
  using turn = await acquireMutex(ctx, "migrate");
  if (!turn) throw new KitError("LockError", "Another overkit migrate is running.", "Try again when it ends.");
  const backup = startBackup(ctx);
  writeNote(ctx, "migrate", "unfinished", {});
  await ctx.print("");
  for (const { name, tasks } of plan) {
    for (const task of tasks) for (const remark of (await task.run(backup)) ?? []) await ctx.print(oneLine(remark));
    await ctx.print(`Took over from ${name}.`);
  }
  for (const paragraph of describeFindings(ctx, await applyParts(ctx, PARTS), false)) await ctx.print(`\n${paragraph}`);
  await ctx.print("");
  await finishParts(ctx, PARTS);
  deleteNote(ctx, "migrate", "unfinished");
  if (existsSync(backup.folder)) await ctx.print(`The backup is ${shownPath(ctx, backup.folder)}.`);
  await ctx.print("Open a new terminal, and type /reload-plugins in open sessions. To check it all: overkit doctor");
}

/** With nothing left to take over, such a run has still to install the kit in the places that came free. */
export function wasInterrupted(ctx: Context): boolean {
  return readNote(ctx, "migrate", "unfinished") !== undefined;
}

/** The end of an install. Only a person at a terminal can agree here. */
export async function offerMove(ctx: Context, isDryRun: boolean): Promise<void> {
  const plan = await planMove(ctx).catch(async (error): Promise<Plan> => {
    if (!expectedError(error)) throw error;
    await ctx.print(`\nAn older tool is here. ${oneLine(describeError(error))} Then run: overkit migrate`);
    return [];
  });
  if (plan.length === 0) return;
  await ctx.print(`\noverkit can take over from these, and keeps a backup:\n\n${describePlan(ctx, plan)}\n`);
  if (!isDryRun && canPrompt(ctx) && (await confirm(ctx, "Take all of this over now?", "--yes")))
    await moveIn(ctx, plan);
  else await ctx.print("They were left as they are. To take them over: overkit migrate");
}
