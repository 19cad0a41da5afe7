import { defineCommand } from "../../../core/command.ts";
import { printable } from "../../../core/text.ts";
import { discardJob } from "../../../features/overnight/close.ts";
import { findJob } from "../../../features/overnight/queue.ts";
import { JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Delete a job's branch and clone. Its report stays",
  examples: ["overnight discard 3fa91c"],
  args: { ...JOB_ARGUMENT, force: { type: "boolean", description: "Even if you have committed to the branch" } },
  async run(ctx, { args }) {
    await ctx.print(printable(await discardJob(ctx, findJob(ctx, args.id), args.force)));
  },
});
