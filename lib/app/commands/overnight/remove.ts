import { defineCommand } from "../../../core/command.ts";
import { printable } from "../../../core/text.ts";
import { removeJob } from "../../../features/overnight/work.ts";
import { JOB_ARGUMENT, ON_FLAG } from "./_arguments.ts";

export default defineCommand({
  summary: "Take a job off the list, stopping it if it runs. Its report, branch and edits stay",
  examples: ["overnight remove 3fa91c"],
  args: { ...JOB_ARGUMENT, ...ON_FLAG },
  async run(ctx, { args: { id, on } }) {
    const news =
      on === undefined
        ? removeJob(ctx, id)
        : (await import("../../../features/overnight/remote.ts")).removeOn(ctx, on, id);
    await ctx.print(printable(await news));
  },
});
