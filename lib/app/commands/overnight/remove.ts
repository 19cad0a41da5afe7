import { defineCommand } from "../../../core/command.ts";
import { printable } from "../../../core/text.ts";
import { askQueue, REMOVE_JOB } from "../../../features/overnight/remote.ts";
import { resolveMachine } from "../../../services/remote/machines.ts";
import { JOB_ARGUMENT, ON_FLAG } from "./_arguments.ts";

export default defineCommand({
  summary: "Take a job off the list, stopping it if it runs. Its report, branch and edits stay",
  examples: ["overnight remove 3fa91c"],
  args: { ...JOB_ARGUMENT, ...ON_FLAG },
  async run(ctx, { args: { id, on } }) {
    const message = await askQueue(ctx, on, REMOVE_JOB, { id });
    await ctx.print(printable(on === undefined ? message : `${resolveMachine(ctx, on)}: ${message}`));
  },
});
