import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { collectJobs } from "../../../features/overnight/sent.ts";
import { readQueueStatus, renderQueueStatus } from "../../../features/overnight/status.ts";

export default defineCommand({
  summary: "Say whether a batch would run now, why, and on which accounts",
  examples: ["overnight status", "overnight status --json"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    for (const problem of await collectJobs(ctx)) await ctx.notice(problem);
    const queue = await readQueueStatus(ctx);
    await ctx.print(args.json ? versionedJson(queue) : renderQueueStatus(queue, ctx.columns()));
  },
});
