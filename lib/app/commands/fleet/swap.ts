import { defineCommand } from "../../../core/command.ts";
import { isDeclined } from "../../../core/input.ts";
import { plural } from "../../../core/text.ts";
import { applyPlan, planSwap } from "../../../features/fleet/swap.ts";

export default defineCommand({
  summary: "Move the other machines off accounts that are at a limit, or off the one you name",
  examples: ["fleet swap", "fleet swap work --yes"],
  args: {
    account: { type: "positional", required: false, description: "The account to leave, even if it has room" },
    yes: { type: "boolean", alias: "y", description: "Go ahead without asking" },
    "dry-run": { type: "boolean", description: "Only show the plan" },
  },
  async run(ctx, { args }) {
    const plan = await planSwap(ctx, args.account);
    await ctx.print(plan.text);
    if (args["dry-run"] || plan.moves.length === 0) return plan.allAnswered ? 0 : 1;
    if (await isDeclined(ctx, `Move ${plural(plan.moves.length, "machine")}?`, args.yes)) return 1;
    const done = await applyPlan(ctx, plan.moves);
    await ctx.print(`\n${done.text}`);
    return plan.allAnswered && done.allAnswered ? 0 : 1;
  },
});
