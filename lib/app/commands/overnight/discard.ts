import { defineCommand } from "../../../core/command.ts";
import { printable } from "../../../core/text.ts";
import { discardJob } from "../../../features/overnight/close.ts";
import { cleanUpThere, locateJob } from "../../../features/overnight/sent.ts";
import { JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Delete a job's branch and clone. Its report stays",
  examples: ["overnight discard 3fa91c"],
  args: { ...JOB_ARGUMENT, force: { type: "boolean", description: "Even if you have committed to the branch" } },
  async run(ctx, { args }) {
    const job = await locateJob(ctx, args.id);
    await ctx.print(printable(await cleanUpThere(ctx, job, await discardJob(ctx, job, args.force), false)));
  },
});
