import { defineCommand } from "../../../core/command.ts";
import { readDiff } from "../../../features/overnight/changes.ts";
import { findJob } from "../../../features/overnight/queue.ts";
import { JOB_ARGUMENT, printDiff } from "./_arguments.ts";

export default defineCommand({
  summary: "Show what a coding job changed, even if its checks failed",
  examples: ["overnight diff 3fa91c", "overnight diff 3fa91c | git apply"],
  args: JOB_ARGUMENT,
  async run(ctx, { args }) {
    await printDiff(ctx, await readDiff(ctx, findJob(ctx, args.id)));
  },
});
