import { defineCommand } from "../../../core/command.ts";
import { isActive } from "../../../features/subagents/agent.ts";
import { logPath, readAgent } from "../../../features/subagents/store.ts";
import { FOLLOW_FLAG, printLog, readLog } from "../../../services/runner/log.ts";
import { NAME_ARGUMENT, namedAgent } from "./_arguments.ts";

export default defineCommand({
  summary: "Show what a subagent has been told, has said and has run",
  examples: ["ccherd log review", "ccherd log review --follow"],
  args: { ...NAME_ARGUMENT, ...FOLLOW_FLAG },
  async run(ctx, { args }) {
    const agent = namedAgent(ctx, args.name);
    const isAtWork = (): boolean => isActive(readAgent(ctx, agent.id) ?? agent);
    await printLog(ctx, args.follow === true, (from) => readLog(logPath(ctx, agent.id), from, isAtWork()));
  },
});
