import { defineCommand } from "../../../core/command.ts";
import { printable } from "../../../core/text.ts";
import { mergeJob } from "../../../features/overnight/close.ts";
import { cleanUpThere, locateJob } from "../../../features/overnight/sent.ts";
import { INTO_FLAG, JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Merge a job's branch, then delete the branch and the clone",
  examples: ["overnight merge 3fa91c", "overnight merge 3fa91c --into release"],
  args: {
    ...JOB_ARGUMENT,
    ...INTO_FLAG,
    check: { type: "boolean", description: "--no-check merges without running the check on a merge commit" },
  },
  async run(ctx, { args }) {
    const job = await locateJob(ctx, args.id);
    const merged = await mergeJob(ctx, job, { into: args.into, skipsCheck: args.check === false });
    await ctx.print(printable(await cleanUpThere(ctx, job, merged, true)));
  },
});
