import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { printable } from "../../../core/text.ts";
import { askQueue, READ_RESULTS } from "../../../features/overnight/remote.ts";
import { JOB_ARGUMENT, ON_FLAG } from "./_arguments.ts";

export default defineCommand({
  summary: "Print a job's report, or the index of the latest ones",
  examples: ["overnight results", "overnight results 3fa91c"],
  args: { id: { ...JOB_ARGUMENT.id, required: false }, ...ON_FLAG, ...JSON_FLAG },
  async run(ctx, { args }) {
    const markdown = await askQueue(ctx, args.on, READ_RESULTS, { id: args.id });
    await ctx.print(args.json ? versionedJson({ markdown }) : printable(markdown));
  },
});
