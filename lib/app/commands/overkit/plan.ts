import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { describePlan, planJson } from "../../../features/plan/describe.ts";
import { readWeekPlan } from "../../../features/plan/week.ts";

export default defineCommand({
  summary: "Forecast the week: whether your quota lasts, what will expire, and what tonight may use",
  examples: ["overkit plan", "overkit plan --json"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    const plan = readWeekPlan(ctx);
    await ctx.print(args.json ? versionedJson(planJson(plan)) : describePlan(plan, ctx.columns()));
  },
});
