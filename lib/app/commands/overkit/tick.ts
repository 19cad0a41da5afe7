import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { quietly } from "../../../core/failures.ts";
import { versionedJson } from "../../../core/json.ts";
import { readSetting } from "../../../core/settings.ts";
import { oneLine } from "../../../core/text.ts";
import { recordTick, TICK_ENABLED, withSavedEnvironment } from "../../../services/scheduler/tick.ts";
import { runTick, type Task, type TaskResult } from "../../tasks/run.ts";
import { TICK_TASKS } from "../../tasks/table.ts";

export default defineCommand({
  summary: "Run the background tasks that are due, or the named ones now",
  examples: ["overkit tick", "overkit tick keepalive login-warnings"],
  variadic: true,
  args: {
    environment: { type: "string", description: "Use the environment saved in this file, as the scheduler does" },
    ...JSON_FLAG,
  },
  async run(caller, { args, words }) {
    const ctx = args.environment ? withSavedEnvironment(caller, args.environment) : caller;
    const isNamed = words.length > 0;
    if (!isNamed) await quietly(ctx, "tick", () => recordTick(ctx, ctx !== caller));
    if (ctx !== caller && !readSetting(ctx, TICK_ENABLED)) return 0;
    const results = await runTick(ctx, isNamed ? words.map(taskNamed) : TICK_TASKS, isNamed);
    const report = {
      alreadyRunning: !results,
      chores: results?.map(({ name, error }) => ({ chore: name, error })) ?? [],
    };
    await ctx.print(args.json ? versionedJson(report) : describe(results));
    return results?.some(({ error }) => error) ? 1 : 0;
  },
});

function taskNamed(name: string): Task {
  const task = TICK_TASKS.find((one) => one.name === name);
  if (task) return task;
  const names = TICK_TASKS.map((one) => one.name).join(", ");
  throw new KitError("UsageError", `There is no task "${name}".`, `Choose from: ${names}.`);
}

function describe(results: TaskResult[] | undefined): string {
  if (!results) return "Another tick is running.";
  return results.map(({ name, error }) => `${name}: ${oneLine(error ?? "done")}`).join("\n") || "Nothing is due.";
}
