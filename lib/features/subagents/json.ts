import type { Context } from "../../core/context.ts";
import { isoSeconds } from "../../core/time.ts";
import { type Agent, isAtWork, stateOf, WORKER_DIED } from "./agent.ts";
import { answerPath } from "./store.ts";

export function problemOf(agent: Agent): string | undefined {
  if (isAtWork(agent)) return undefined;
  return agent.worker ? WORKER_DIED : agent.problem;
}

export function agentJson(ctx: Context, agent: Agent): object {
  const { id, name, summary, cwd, model, account, servedBy, waitingUntil } = agent;
  return {
    id,
    name,
    state: stateOf(agent),
    problem: problemOf(agent),
    task: summary,
    cwd,
    model,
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
