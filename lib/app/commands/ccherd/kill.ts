import { defineCommand } from "../../../core/command.ts";
import { stateOf } from "../../../features/subagents/agent.ts";
import { stopAgent } from "../../../features/subagents/dispatch.ts";
import { NAME_ARGUMENT, namedAgent } from "./_arguments.ts";

export default defineCommand({
  summary: "Stop a subagent and the commands that it has started. Its conversation is kept",
  examples: ["ccherd kill review"],
  args: NAME_ARGUMENT,
  async run(ctx, { args }) {
    const agent = namedAgent(ctx, args.name);
    if (!agent.worker) return await ctx.print(`${agent.name} is not running (${stateOf(agent)}).`);
    await stopAgent(ctx, agent);
    await ctx.print(`Stopped ${agent.name}. To continue it: ccherd send ${agent.name} "…"`);
  },
});
