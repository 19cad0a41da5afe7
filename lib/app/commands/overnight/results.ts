import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { printable } from "../../../core/text.ts";
import { isDelivered } from "../../../features/overnight/changes.ts";
import { isFinished } from "../../../features/overnight/job.ts";
import { patchJob } from "../../../features/overnight/queue.ts";
import { askQueue, READ_RESULTS } from "../../../features/overnight/remote.ts";
import { locateJob, requireLocal } from "../../../features/overnight/sent.ts";
import { JOB_ARGUMENT, ON_FLAG } from "./_arguments.ts";

export default defineCommand({
  summary: "Print a job's report, or the index of the latest ones",
  examples: ["overnight results", "overnight results 3fa91c"],
  args: { id: { ...JOB_ARGUMENT.id, required: false }, ...ON_FLAG, ...JSON_FLAG },
  async run(ctx, { args }) {
    const job = args.id !== undefined && args.on === undefined ? await locateJob(ctx, args.id) : undefined;
    if (job && !isFinished(job)) requireLocal(job);
    const markdown = await askQueue(ctx, args.on, READ_RESULTS, { id: args.id });
    // A branch still waits for a decision after its report has been read.
    if (job?.isUnread && !isDelivered(job)) patchJob(ctx, job.id, { isUnread: false });
    await ctx.print(args.json ? versionedJson({ markdown }) : printable(markdown));
  },
});
