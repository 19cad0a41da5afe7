// The detached process that runs one subagent for as long as it has messages to answer.

import { runAccountName } from "../../accounts/logins/account.ts";
import { type AccountRef, accountRef } from "../../accounts/logins/moves.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { logFailure } from "../../core/failures.ts";
import { readSetting } from "../../core/settings.ts";
import { onSignals, STOP_SIGNALS } from "../../core/subprocess.ts";
import { joined, oneLine, truncate } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { redactorFor } from "../../services/clone/workspace.ts";
import { stopClient } from "../../services/runner/attempt.ts";
import { findRunAccount } from "../../services/runner/clients.ts";
import { hasAnswered, type Job, type JobResult } from "../../services/runner/job.ts";
import { openLog, type RunLog } from "../../services/runner/log.ts";
import { runHeadless } from "../../services/runner/run.ts";
import { jobHandoff } from "../handoff/contents.ts";
import { allowedClients, suggestClientFor } from "../projects/clients.ts";
import { costOfCalls } from "../spend/prices.ts";
import { busyAccounts, subagentNeed } from "./accounts.ts";
import type { Agent } from "./agent.ts";
import { commonGrant } from "./grant.ts";
import { runIsolated } from "./isolated.ts";
import { report } from "./report.ts";
import { RESET_WAIT_MINUTES, TIMEOUT_MINUTES } from "./settings.ts";
import {
  agentsWithWorker,
  deleteMessages,
  logPath,
  patchAgent,
  readAgent,
  saveAnswer,
  unreadMessages,
  withAgentsLocked,
} from "./store.ts";

type UnreadMessages = ReturnType<typeof unreadMessages>;
type TurnResult = Pick<JobResult, "outcome" | "problem" | "answer" | "servedBy" | "costUsd"> & { refused?: string[] };

const ROLE =
  "You are a background subagent, and nobody can answer a question or a permission prompt. Work on your own, " +
  "state what you assume, and end with a complete report: your last message is all that your caller receives.";
const MOST_REFUSED = 20;

export async function work(ctx: Context, id: string): Promise<void> {
  const stop = new AbortController();
  using _signals = onSignals(STOP_SIGNALS, () => stop.abort());
  for (let hasMore = true; hasMore; ) {
    const { agent, messages } = withAgentsLocked(ctx, () => ({
      agent: readAgent(ctx, id),
      messages: unreadMessages(ctx, id),
    }));
    if (agent?.worker?.id !== ctx.pid) return;
    const startedAt = ctx.now();
    const result = await answer(ctx, agent, messages, stop.signal).catch(async (error): Promise<TurnResult> => {
      await logFailure(ctx, `subagent ${agent.name}`, error);
      return { outcome: "crashed", problem: describeError(error), answer: "", servedBy: [] };
    });
    hasMore = saveResult(
      ctx,
      { ...agent, workedMs: (agent.workedMs ?? 0) + Math.max(0, ctx.now() - startedAt) },
      messages,
      result,
    );
    if (result.outcome !== "stopped") await report(ctx, readAgent(ctx, id) ?? agent, result.answer, messages);
  }
}

async function answer(ctx: Context, agent: Agent, messages: UnreadMessages, signal: AbortSignal): Promise<TurnResult> {
  // A worker that was killed outright leaves its client running, and two clients must not write to one conversation.
  if (agent.client) await stopClient(ctx, agent.client);
  const account = findRunAccount(ctx, agent.account.id);
  if (!account) throw new KitError("AccountNotFoundError", `${runAccountName(agent.account)} is no longer registered.`);
  const { mode, flags } = commonGrant([agent.grant, ...messages.map(({ grant }) => grant)]);
  const { ceilings, allowExtraUsage } = subagentNeed(ctx, agent.model, agent.reach);
  const text = messages.map((message) => message.text).join("\n\n");
  const redact = redactorFor(ctx, agent.isolation?.profile.variables ?? []);
  const log = openLog(ctx, logPath(ctx, agent.id), redact);
  log.add("caller", text);
  const refused = new Set<string>();
  const job: Job = {
    // With words before it, a task that starts with a slash is not run as a typed command.
    prompt: `From your caller:\n\n${text}`,
    account,
    cwd: agent.cwd,
    model: agent.model,
    sessionId: agent.id,
    permissionMode: mode,
    flags,
    name: agent.name,
    instructions: ROLE,
    timeoutMs: readSetting(ctx, TIMEOUT_MINUTES) * MINUTE,
    allowExtraUsage,
    handoff: jobHandoff,
    costOf: (calls) => costOfCalls(ctx, calls),
    failover: {
      ...agent.reach,
      clients: allowedClients(ctx, agent.cwd, agent.reach.clients),
      subject: `subagent ${agent.name}`,
      ceilings,
      maxWaitMs: readSetting(ctx, RESET_WAIT_MINUTES) * MINUTE,
      busy: () => busyAccounts(agentsWithWorker(ctx).filter(({ id }) => id !== agent.id)),
    },
    signal,
    ...recorders(ctx, agent, messages, log),
    onCommand({ text, outcome }) {
      if (outcome === "refused" && refused.size < MOST_REFUSED) refused.add(truncate(oneLine(redact(text)), 200));
    },
  };
  const ended = await (agent.isolation ? runIsolated(ctx, agent.isolation, job) : runHeadless(ctx, job));
  const named = refused.size > 0 && `Refused: ${[...refused].join("; ")}`;
  const result = { ...ended, refused: [...refused], problem: joined(" ", [ended.problem, named]) || undefined };
  if (result.outcome !== "capped") return result;
  return { ...result, problem: joined(" ", [result.problem, suggestClientFor(ctx, agent.cwd, agent.reach.clients)]) };
}

function recorders(
  ctx: Context,
  { id, name }: Agent,
  messages: UnreadMessages,
  log: RunLog,
): Pick<Job, "onStart" | "onReply" | "onNotice" | "onWait"> {
  return {
    onStart(client) {
      const account = accountRef(findRunAccount(ctx, client.accountId));
      patchAgent(ctx, id, { client, waitingUntil: undefined, ...(account && { account }) });
    },
    onReply(reply) {
      // Until the model has seen them, the messages are kept for the next try.
      deleteMessages(ctx, id, messages.at(-1)?.number ?? 0);
      log.addReply(name, reply);
    },
    onNotice: (news) => log.add("ccherd", news),
    onWait: (waitingUntil) => patchAgent(ctx, id, { waitingUntil }),
  };
}

/** Stores how the work ended, and says whether more has come in meanwhile. */
function saveResult(
  ctx: Context,
  { id, servedBy, workedMs, costUsd }: Agent,
  messages: UnreadMessages,
  result: TurnResult,
): boolean {
  const { outcome, problem, refused } = result;
  saveAnswer(ctx, id, result.answer);
  openLog(ctx, logPath(ctx, id)).add("ccherd", [`${outcome}.`, problem].filter(Boolean).join(" "));
  const newcomers = result.servedBy.filter((account) => !servedBy.some((known) => known.id === account.id));
  return withAgentsLocked(ctx, () => {
    if (hasAnswered(outcome)) deleteMessages(ctx, id, messages.at(-1)?.number ?? 0);
    const hasMore = hasAnswered(outcome) && unreadMessages(ctx, id).length > 0;
    patchAgent(ctx, id, {
      outcome,
      problem,
      refused,
      workedMs,
      costUsd: result.costUsd ?? costUsd,
      servedBy: [...servedBy, ...newcomers.map((account) => accountRef(account) as AccountRef)],
      client: undefined,
      waitingUntil: undefined,
      ...(!hasMore && { worker: undefined }),
    });
    return hasMore;
  });
}
