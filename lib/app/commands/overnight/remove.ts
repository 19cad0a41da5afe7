import { defineCommand } from "../../../core/command.ts";
import { printable } from "../../../core/text.ts";
import { isFinished } from "../../../features/overnight/job.ts";
import { askQueue, REMOVE_JOB } from "../../../features/overnight/remote.ts";
import { collectJobs, locateJob } from "../../../features/overnight/sent.ts";
import { resolveMachine } from "../../../services/remote/machines.ts";
import { JOB_ARGUMENT, ON_FLAG } from "./_arguments.ts";

export default defineCommand({
  summary: "Take a job off the list, stopping it if it runs. Its report, branch and edits stay",
  examples: ["overnight remove 3fa91c"],
  args: { ...JOB_ARGUMENT, ...ON_FLAG },
  async run(ctx, { args }) {
    const job = args.on === undefined ? await locateJob(ctx, args.id) : undefined;
    const [id, on] = [job?.id ?? args.id, job && !isFinished(job) ? job.host : args.on];
    const message = await askQueue(ctx, on, REMOVE_JOB, { id });
    if (on !== undefined) await collectJobs(ctx, resolveMachine(ctx, on));
    await ctx.print(printable(on === undefined ? message : `${resolveMachine(ctx, on)}: ${message}`));
  },
});
