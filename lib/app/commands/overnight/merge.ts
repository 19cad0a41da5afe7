import { defineCommand } from "../../../core/command.ts";
import { printable } from "../../../core/text.ts";
import { mergeJob } from "../../../features/overnight/close.ts";
import { cleanUpThere, locateJob } from "../../../features/overnight/sent.ts";
import { INTO_FLAG, JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Merge a job's branch, then delete the branch and the clone",
  examples: ["overnight merge 3fa91c", "overnight merge 3fa91c --into release"],
  args: { ...JOB_ARGUMENT, ...INTO_FLAG },
  async run(ctx, { args }) {
    const job = await locateJob(ctx, args.id);
    await ctx.print(printable(await cleanUpThere(ctx, job, await mergeJob(ctx, job, args.into), true)));
  },
});
