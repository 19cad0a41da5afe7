import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { deleteAgent, withAgentsLocked } from "../../../features/subagents/store.ts";
import { removeClone } from "../../../services/clone/clone.ts";
import { NAME_ARGUMENT, namedAgent } from "./_arguments.ts";

export default defineCommand({
  summary: "Delete a finished subagent's reports, log and clone, which frees its name",
  examples: ["ccherd forget review"],
  args: NAME_ARGUMENT,
  async run(ctx, { args }) {
    const { name, isolation } = withAgentsLocked(ctx, () => {
      const agent = namedAgent(ctx, args.name);
      if (agent.worker)
        throw new KitError(
          "ValidationError",
          `${agent.name} has not finished.`,
          `First run: ccherd kill ${agent.name}`,
        );
      deleteAgent(ctx, agent.id);
      return agent;
    });
    if (isolation) await removeClone(ctx, isolation.clone);
    await ctx.print(`Forgot ${name}.`);
  },
});
