import { existsSync } from "node:fs";
import { defineCommand, YES_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { isDeclined } from "../../../core/input.ts";
import { shownPath } from "../../../core/text.ts";
import { deleteAgent, withAgentsLocked } from "../../../features/subagents/store.ts";
import { removeClone } from "../../../services/clone/clone.ts";
import { NAME_ARGUMENT, namedAgent } from "./_arguments.ts";

export default defineCommand({
  summary: "Delete a finished subagent's reports, log and clone, which frees its name",
  examples: ["ccherd forget review"],
  args: { ...NAME_ARGUMENT, ...YES_FLAG },
  async run(ctx, { args }) {
    const { isolation: found, worker } = namedAgent(ctx, args.name);
    if (found && !worker && existsSync(found.clone.worktree)) {
      const question = `Delete ${shownPath(ctx, found.clone.worktree)}, with work that is on no branch?`;
      if (await isDeclined(ctx, question, args.yes)) return 1;
    }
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
    return 0;
  },
});
