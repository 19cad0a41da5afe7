import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { printable } from "../../../core/text.ts";
import { readResults } from "../../../features/overnight/listing.ts";
import { JOB_ARGUMENT, ON_FLAG } from "./_arguments.ts";

export default defineCommand({
  summary: "Print a job's report, or the index of the latest ones",
  examples: ["overnight results", "overnight results 3fa91c"],
  args: { id: { ...JOB_ARGUMENT.id, required: false }, ...ON_FLAG, ...JSON_FLAG },
  async run(ctx, { args }) {
    const { on, id } = args;
    const markdown =
      on === undefined
        ? readResults(ctx, id)
        : await (await import("../../../features/overnight/remote.ts")).resultsOn(ctx, on, id);
    await ctx.print(args.json ? versionedJson({ markdown }) : printable(markdown));
  },
});
