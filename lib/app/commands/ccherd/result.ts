import { defineCommand, JSON_FLAG, parseInteger } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { printJson } from "../../../core/json.ts";
import { joined, oneLine, plural, printable } from "../../../core/text.ts";
import { DAY, SECOND } from "../../../core/time.ts";
import { pollUntil } from "../../../core/wait.ts";
import { type Agent, isActive, stateOf } from "../../../features/subagents/agent.ts";
import { agentJson, problemOf } from "../../../features/subagents/report.ts";
import { noteShown, readAgent, readAnswers } from "../../../features/subagents/store.ts";
import { hasAnswered } from "../../../services/runner/job.ts";
import { describeEffort } from "../../../services/runner/log.ts";
import { NAME_ARGUMENT, namedAgent } from "./_arguments.ts";

export default defineCommand({
  summary: "Print the reports of one or more subagents. The exit code is 1 unless they have finished",
  examples: ["ccherd result review", "ccherd result review docs --wait --timeout 600"],
  variadic: true,
  args: {
    ...NAME_ARGUMENT,
    wait: { type: "boolean", description: "Wait until none of them is at work" },
    timeout: { type: "string", valueHint: "SECONDS", description: "With --wait: the longest to wait" },
    all: { type: "boolean", description: "Also print the earlier reports that were printed before" },
    ...JSON_FLAG,
  },
  async run(ctx, { args, words }) {
    if (args.timeout !== undefined && !args.wait) throw new KitError("UsageError", "--timeout goes with --wait.");
    const seconds =
      args.timeout === undefined ? Infinity : parseInteger("--timeout", args.timeout, { min: 0, max: DAY / SECOND });
    const found = [args.name, ...words].map((name) => namedAgent(ctx, name));
    const latest = (): Agent[] => found.map((agent) => readAgent(ctx, agent.id) ?? agent);
    if (args.wait) await pollUntil(() => !latest().some(isActive), seconds * SECOND);
    const agents = latest();
    if (args.json) {
      const results = agents.map((agent) => resultJson(ctx, agent));
      await printJson(ctx, words.length > 0 ? { results } : (results[0] ?? {}));
    } else {
      for (const agent of agents) {
        if (words.length > 0) await ctx.print(`== ${agent.name}`);
        await printResult(ctx, agent, args.all === true);
      }
    }
    return agents.every((agent) => hasAnswered(stateOf(agent))) ? 0 : 1;
  },
});

function resultJson(ctx: Context, agent: Agent): object {
  const answers = readAnswers(ctx, agent.id);
  // While there is a worker, even the last answer is to an earlier message.
  const answer = agent.worker ? undefined : answers.pop();
  return { ...agentJson(ctx, agent), answer: answer ?? null, earlierAnswers: answers };
}

async function printResult(ctx: Context, agent: Agent, showsAll: boolean): Promise<void> {
  const answers = readAnswers(ctx, agent.id);
  const earlier = agent.worker ? answers.length : Math.max(0, answers.length - 1);
  const skipped = showsAll ? 0 : Math.min(agent.shownAnswers ?? 0, earlier);
  const text = joined("\n\n---\n\n", answers.slice(skipped));
  if (text) await ctx.print(printable(text));
  noteShown(ctx, agent.id, answers.filter(Boolean).length);
  const detail = isActive(agent) ? `To wait for it: ccherd result ${agent.name} --wait` : problemOf(agent);
  const state = [stateOf(agent), ...describeEffort(agent.workedMs, agent.costUsd)].join(", ");
  const more = skipped > 0 && `--all also prints ${plural(skipped, "earlier report")}.`;
  await ctx.notice(oneLine(joined(" ", [`${agent.name}: ${state}.`, detail, more])));
}
