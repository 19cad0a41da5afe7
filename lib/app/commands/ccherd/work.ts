import { defineCommand } from "../../../core/command.ts";
import { work } from "../../../features/subagents/worker.ts";

export default defineCommand({
  summary: "Look after one subagent",
  examples: [],
  hidden: true,
  args: { id: { type: "positional", required: true, description: "The subagent's id" } },
  run: (ctx, { args }) => work(ctx, args.id),
});
