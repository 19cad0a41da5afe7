import { defineCommand, JSON_FLAG, parseInteger } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { readText } from "../../../core/files.ts";
import { printJson } from "../../../core/json.ts";
import { oneLine, printable } from "../../../core/text.ts";
import { DAY, SECOND } from "../../../core/time.ts";
import { pollUntil } from "../../../core/wait.ts";
import { type Agent, isActive, stateOf } from "../../../features/subagents/agent.ts";
import { agentJson, problemOf } from "../../../features/subagents/report.ts";
import { answerPath, readAgent } from "../../../features/subagents/store.ts";
import { hasAnswered } from "../../../services/runner/job.ts";
import { NAME_ARGUMENT, namedAgent } from "./_arguments.ts";

export default defineCommand({
  summary: "Print a subagent's last answer. The exit code is 1 unless it has finished",
  examples: ["ccherd result review", "ccherd result review --wait --timeout 600"],
  args: {
    ...NAME_ARGUMENT,
    wait: { type: "boolean", description: "Wait until it is no longer at work" },
    timeout: { type: "string", valueHint: "SECONDS", description: "With --wait: the longest to wait" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    if (args.timeout !== undefined && !args.wait) throw new KitError("UsageError", "--timeout goes with --wait.");
    const seconds =
      args.timeout === undefined ? Infinity : parseInteger("--timeout", args.timeout, { min: 0, max: DAY / SECOND });
    const found = namedAgent(ctx, args.name);
    const latest = (): Agent => readAgent(ctx, found.id) ?? found;
    if (args.wait) await pollUntil(() => !isActive(latest()), seconds * SECOND);
    const agent = latest();
    const state = stateOf(agent);
    // While there is a worker, the file holds the answer to an earlier message.
    const answer = agent.worker ? undefined : readText(answerPath(ctx, agent.id));
    if (args.json) await printJson(ctx, { ...agentJson(ctx, agent), answer: answer ?? null });
    else {
      if (answer) await ctx.print(printable(answer));
      const detail = isActive(agent) ? `To wait for it: ccherd result ${agent.name} --wait` : problemOf(agent);
      if (state !== "done") await ctx.notice(`${agent.name}: ${state}. ${oneLine(detail ?? "")}`);
    }
    return hasAnswered(state) ? 0 : 1;
  },
});
