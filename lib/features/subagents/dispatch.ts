// Starts, messages and stops subagents. Each decides and records under one lock, so concurrent callers see each other.

import { existsSync } from "node:fs";
import { type Account, clientOf } from "../../accounts/logins/account.ts";
import { type AccountRef, accountRef } from "../../accounts/logins/moves.ts";
import { obstacleOf } from "../../accounts/routing/choose.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readSetting } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import { endLeader, groupLedBy } from "../../os/processes.ts";
import { stopClient } from "../../services/runner/attempt.ts";
import { accountsOf, pinnedIds } from "../../services/runner/clients.ts";
import { driverFor } from "../../services/runner/driver.ts";
import { ON_RESERVE, placeRun } from "../../services/runner/placement.ts";
import { requireCodexAllowed } from "../projects/boundary.ts";
import { allowedClients } from "../projects/clients.ts";
import { type AllowedAccounts, busyAccounts, noRoom, subagentNeed } from "./accounts.ts";
import { type Agent, isActive, isSameCaller } from "./agent.ts";
import { MAX_RUNNING } from "./settings.ts";
import {
  type AgentMessage,
  addMessage,
  agentsLike,
  agentsWithWorker,
  deleteMessages,
  insertAgent,
  patchAgent,
  pruneAgents,
  readAgent,
  withAgentsLocked,
} from "./store.ts";

type SpawnRequest = Pick<Agent, "name" | "cwd" | "model" | "isolation"> & {
  task: AgentMessage;
  reach: AllowedAccounts;
  named?: Account;
};

const SUMMARY_LENGTH = 100;

export function spawnAgent(
  ctx: Context,
  { task, reach, named, ...basics }: SpawnRequest,
): { agent: Agent; reason: string } {
  return withAgentsLocked(ctx, () => {
    pruneAgents(ctx);
    const agents = agentsWithWorker(ctx);
    const hasSameName = ({ name, parent }: Agent): boolean =>
      name.toLowerCase() === basics.name.toLowerCase() && isSameCaller(parent, task.sender);
    if (agentsLike(ctx, basics.name).some(hasSameName)) {
      const fix = `Choose another name, continue it with \`ccherd send ${basics.name}\`, or run: ccherd forget ${basics.name}`;
      throw new KitError("ValidationError", `There is already a subagent named "${basics.name}".`, fix);
    }
    // A named account is exempt from the configured thresholds, but not from a limit that it has reached.
    const need = { ...subagentNeed(ctx, basics.model, reach), ...(named && { ceilings: undefined }) };
    const isWanted = ({ id }: Account): boolean => !named || id === named.id;
    const choice = placeRun(withUsage(ctx, reach.accounts.filter(isWanted)), need, busyAccounts(agents));
    const leftOut = reach.leftOut.filter(({ account }) => isWanted(account));
    if (!choice.account) throw noRoom(ctx, { ...need, cwd: basics.cwd }, choice, leftOut);
    const agent: Agent = {
      ...basics,
      id: crypto.randomUUID(),
      summary: task.text.trim().slice(0, SUMMARY_LENGTH),
      parent: task.sender,
      grant: task.grant,
      reach: { pools: reach.pools, only: pinnedIds(reach.accounts, named), clients: reach.clients },
      account: accountRef(choice.account) as AccountRef,
      servedBy: [],
      createdAt: ctx.now(),
      updatedAt: ctx.now(),
    };
    insertAgent(ctx, agent);
    addMessage(ctx, agent.id, task);
    launchAgent(ctx, agent, choice.account, agents);
    const asAsked = need.withoutSpare?.includes(choice.account.id) ? `as asked; ${ON_RESERVE}` : "as asked";
    return { agent, reason: named ? asAsked : choice.reason };
  });
}

/** The account on which an idle subagent has been resumed. Nothing when it is at work, and will read the message next. */
export function messageAgent(ctx: Context, id: string, message: AgentMessage): Account | undefined {
  return withAgentsLocked(ctx, () => {
    const agent = readAgent(ctx, id);
    if (!agent) throw new KitError("ValidationError", "That subagent has just been forgotten.");
    const clients = allowedClients(ctx, agent.cwd, agent.reach.clients);
    const isAway = isActive(agent) && !clients.includes(clientOf(agent.account));
    if (clients.length === 0 || isAway) requireCodexAllowed(ctx, agent.cwd);
    addMessage(ctx, id, message);
    if (isActive(agent)) return undefined;
    const agents = agentsWithWorker(ctx);
    const need = subagentNeed(ctx, agent.model, { ...agent.reach, clients });
    const candidates = withUsage(ctx, accountsOf(ctx, clients, agent.reach.only));
    // Its last account still has the conversation in its cache.
    const last = candidates.filter(
      (one) => one.account.id === agent.account.id && !obstacleOf(one, { ...need, allowExtraUsage: false }),
    );
    const choice = placeRun(last.length > 0 ? last : candidates, need, busyAccounts(agents));
    if (!choice.account) throw noRoom(ctx, { ...need, cwd: agent.cwd }, choice);
    launchAgent(ctx, agent, choice.account, agents);
    return choice.account;
  });
}

// The worker first waits for the lock that the caller holds, so it starts only once its record is complete.
function launchAgent(ctx: Context, agent: Agent, account: Account, agents: Agent[]): void {
  const most = readSetting(ctx, MAX_RUNNING);
  if (busyAccounts(agents).length >= most) {
    const fix = "Wait for one to finish, or raise the limit: ccherd config max-running";
    throw new KitError("ValidationError", `The most subagents that may run at once is ${most}.`, fix);
  }
  if (!existsSync(agent.cwd)) {
    const message = `${agent.name} worked in ${oneLine(agent.cwd)}, which is gone.`;
    throw new KitError("ValidationError", message, "Spawn another.");
  }
  const obstacle = driverFor(account.id).billingProblem(ctx, account, agent.cwd);
  if (obstacle) throw new KitError("ConfigError", obstacle);
  const worker = groupLedBy(startWorker(ctx, "ccherd", "subagent", [agent.id]).pid);
  patchAgent(ctx, agent.id, { worker, account: accountRef(account), waitingUntil: undefined });
}

// The worker may have to let its client finish renewing a login.
const WORKER_GRACE = 1.5 * MINUTE;

/** Ends a subagent's work, also when its worker has died and left the client running. Unread messages are dropped. */
export async function stopAgent(ctx: Context, { id, worker }: Agent): Promise<void> {
  if (!worker) return;
  await endLeader(worker, { graceMs: WORKER_GRACE, isDone: () => readAgent(ctx, id)?.worker?.id !== worker.id });
  const client = withAgentsLocked(ctx, () => {
    const agent = readAgent(ctx, id);
    if (agent?.worker && agent.worker.id !== worker.id) return undefined;
    deleteMessages(ctx, id);
    if (agent?.worker) patchAgent(ctx, id, { worker: undefined, outcome: "stopped", problem: "It was stopped." });
    return agent?.client;
  });
  if (client) await stopClient(ctx, client);
}
