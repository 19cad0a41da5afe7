import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { screenOf } from "../../../core/text.ts";
import { renderMachines, reportJson } from "../../../features/fleet/overview.ts";
import { surveyFleet } from "../../../features/fleet/survey.ts";

export default defineCommand({
  summary: "Show each machine's sessions, accounts and load",
  examples: ["fleet", "fleet --json"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    const reports = await surveyFleet(ctx);
    if (args.json) return await printJson(ctx, { machines: reports.map(reportJson) });
    await ctx.print(renderMachines(reports, screenOf(ctx)));
  },
});
