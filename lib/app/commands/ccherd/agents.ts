import { runAccountName } from "../../../accounts/logins/account.ts";
import { callerSession } from "../../../clients/claude/sessions.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { oneLine, plural, table } from "../../../core/text.ts";
import { formatAge } from "../../../core/time.ts";
import { shortId, stateOf } from "../../../features/subagents/agent.ts";
import { agentJson } from "../../../features/subagents/report.ts";
import { agentsOf, countAgents, readAgents } from "../../../features/subagents/store.ts";
import { modelFor } from "../../../services/runner/clients.ts";

export default defineCommand({
  summary: "List this session's subagents, or from a terminal all of them",
  examples: ["ccherd agents", "ccherd agents --all --json"],
  args: { all: { type: "boolean", description: "Those of other sessions too" }, ...JSON_FLAG },
  async run(ctx, { args }) {
    const caller = args.all ? undefined : callerSession(ctx);
    const agents = caller ? agentsOf(ctx, caller) : readAgents(ctx);
    if (args.json) return await printJson(ctx, { agents: agents.map((agent) => agentJson(ctx, agent)) });
    const rows = agents.map((agent) => [
      agent.name,
      stateOf(agent),
      runAccountName(agent.account),
      modelFor(agent.account, agent.model) ?? "default",
      formatAge(ctx.now() - agent.createdAt),
      shortId(agent),
      oneLine(agent.summary),
    ]);
    const heading = ["Name", "State", "Account", "Model", "Age", "Id", "Task"];
    await ctx.print(rows.length > 0 ? table([heading, ...rows], ctx.columns()) : "No subagents.");
    const hidden = caller ? countAgents(ctx) - agents.length : 0;
    if (hidden > 0) await ctx.notice(`Others have started ${plural(hidden, "subagent")}. See: ccherd agents --all`);
  },
});
