import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { quietly } from "../../../core/failures.ts";
import { versionedJson } from "../../../core/json.ts";
import { readSetting } from "../../../core/settings.ts";
import { oneLine } from "../../../core/text.ts";
import { withSavedEnvironment } from "../../../services/scheduler/environment.ts";
import { recordTick, TICK_ENABLED } from "../../../services/scheduler/tick.ts";
import { type Outcome, runChores } from "../../tasks/run.ts";
import { CHORES, type Chore } from "../../tasks/table.ts";

export default defineCommand({
  summary: "Run the background chores that are due, or the named ones now",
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
    const outcomes = await runChores(ctx, isNamed ? words.map(choreNamed) : CHORES, isNamed);
    const report = { alreadyRunning: !outcomes, chores: outcomes ?? [] };
    await ctx.print(args.json ? versionedJson(report) : describe(outcomes));
    return outcomes?.some(({ error }) => error) ? 1 : 0;
  },
});

function choreNamed(name: string): Chore {
  const chore = CHORES.find((one) => one.name === name);
  if (chore) return chore;
  const names = CHORES.map((one) => one.name).join(", ");
  throw new KitError("UsageError", `There is no chore "${name}".`, `Choose from: ${names}.`);
}

function describe(outcomes: Outcome[] | undefined): string {
  if (!outcomes) return "Another tick is running.";
  return outcomes.map(({ chore, error }) => `${chore}: ${oneLine(error ?? "done")}`).join("\n") || "Nothing is due.";
}
