import { defineCommand, YES_FLAG } from "../../../core/command.ts";
import { isDeclined } from "../../../core/input.ts";
import { describePlan, planMigration, runMigration, wasInterrupted } from "../../migrate/migration.ts";

export default defineCommand({
  summary: "Take over from claude-swap, overclaude, overcodex, ccherd and claude-overnight",
  examples: ["overkit migrate --dry-run", "overkit migrate", "overkit migrate --yes"],
  args: {
    "dry-run": { type: "boolean", description: "Show what would be taken over, and change nothing" },
    ...YES_FLAG,
  },
  async run(ctx, { args }) {
    const plan = planMigration(ctx);
    if (plan.length === 0 && wasInterrupted(ctx) && !args["dry-run"]) return await runMigration(ctx, plan);
    if (plan.length === 0) return await ctx.print("There is nothing to take over.");
    await ctx.print(describePlan(ctx, plan));
    if (args["dry-run"]) return await ctx.notice("\nNothing was changed. To do it: overkit migrate");
    return (await isDeclined(ctx, "Take all of this over?", args.yes)) ? 1 : await runMigration(ctx, plan);
  },
});
