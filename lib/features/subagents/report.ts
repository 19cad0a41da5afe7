import { clientOf, runAccountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { allSessions } from "../../accounts/logins/sessions.ts";
import { postMessage } from "../../clients/claude/inbox.ts";
import type { Context } from "../../core/context.ts";
import { joined } from "../../core/text.ts";
import { isoSeconds } from "../../core/time.ts";
import { modelFor } from "../../services/runner/clients.ts";
import { hasAnswered } from "../../services/runner/job.ts";
import { type Agent, isActive, isSameCaller, shortId, stateOf, WORKER_DIED } from "./agent.ts";
import { type AgentMessage, answerPath } from "./store.ts";

const LONGEST_ANSWER = 20_000;

/** Posts the answer to the parent and to whoever else asked, where they are still running. */
export async function report(ctx: Context, agent: Agent, answer: string, messages: AgentMessage[]): Promise<void> {
  const readers = [agent.parent, ...messages.map(({ sender }) => sender)];
  for (const session of allSessions(ctx, readRoster(ctx))) {
    if (!readers.some((reader) => isSameCaller(reader, session))) continue;
    await postMessage(ctx, session, { from: agent.name, text: reportText(agent, answer) });
  }
}

function reportText(agent: Agent, answer: string): string {
  const { name, outcome = "crashed", problem } = agent;
  const how = hasAnswered(outcome) ? "has finished" : `did not finish (${outcome})`;
  const rest =
    answer.length > LONGEST_ANSWER && `The report is cut short. For all of it: ccherd result ${shortId(agent)}`;
  const heading = [`Subagent ${name} ${how} on ${runAccountName(agent.account)}.`, problem].filter(Boolean).join(" ");
  return joined("\n\n", [heading, answer.slice(0, LONGEST_ANSWER), rest, `To continue it: ccherd send ${name} "…"`]);
}

export function problemOf(agent: Agent): string | undefined {
  if (isActive(agent)) return undefined;
  return agent.worker ? WORKER_DIED : agent.problem;
}

export function agentJson(ctx: Context, agent: Agent): object {
  const { id, name, summary, cwd, model, account, servedBy, waitingUntil } = agent;
  return {
    id,
    name,
    state: stateOf(agent),
    problem: problemOf(agent),
    refused: agent.refused ?? [],
    workedMs: agent.workedMs,
    costUsd: agent.costUsd,
    branch: agent.isolation?.clone.branch,
    task: summary,
    cwd,
    client: clientOf(account),
    model: modelFor(account, model) ?? null,
    account,
    servedBy,
    permissionMode: agent.grant.mode,
    parentSessionId: agent.parent?.sessionId ?? null,
    waitingUntil: waitingUntil && isoSeconds(waitingUntil),
    createdAt: isoSeconds(agent.createdAt),
    updatedAt: isoSeconds(agent.updatedAt),
    resultPath: answerPath(ctx, id),
  };
}
