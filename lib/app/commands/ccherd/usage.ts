import { defineCommand } from "../../../core/command.ts";
import { adoptNewSiblings } from "../../../features/subagents/folders.ts";
import list from "../cswap/list.ts";

export default defineCommand({
  ...list,
  summary: "Show every limit of every account as a bar, and the extra usage spent",
  examples: ["ccherd usage", "ccherd usage --cached --json"],
  async run(ctx, invocation) {
    await adoptNewSiblings(ctx);
    return await list.run(ctx, invocation);
  },
});
