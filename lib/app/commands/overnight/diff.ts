import { defineCommand } from "../../../core/command.ts";
import { diffAnywhere, locateJob } from "../../../features/overnight/sent.ts";
import { JOB_ARGUMENT, printDiff } from "./_arguments.ts";

export default defineCommand({
  summary: "Show what a coding job changed, even if its checks failed",
  examples: ["overnight diff 3fa91c", "overnight diff 3fa91c | less"],
  args: JOB_ARGUMENT,
  async run(ctx, { args }) {
    await printDiff(ctx, await diffAnywhere(ctx, await locateJob(ctx, args.id)));
  },
});
