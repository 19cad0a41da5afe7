// The detached process that runs one subagent for as long as it has messages to answer.
import { runAccountName } from "../../accounts/logins/account.ts";
import { type AccountRef, accountRef } from "../../accounts/logins/moves.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { logFailure, redactSecrets } from "../../core/failures.ts";
import { writeAtomic } from "../../core/files.ts";
import { joined } from "../../core/layout.ts";
import { readSetting } from "../../core/settings.ts";
import { onSignals, STOP_SIGNALS } from "../../core/subprocess.ts";
import { truncate } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { stopClient } from "../../services/runner/attempt.ts";
import { findRunAccount } from "../../services/runner/clients.ts";
import { hasAnswered, type Job, type JobResult } from "../../services/runner/job.ts";
import { runHeadless } from "../../services/runner/run.ts";
import { jobHandoff } from "../handoff/contents.ts";
import { allowedClients, suggestClientFor } from "../projects/clients.ts";
import { busyAccounts, subagentNeed } from "./accounts.ts";
import type { Agent } from "./agent.ts";
import { commonGrant } from "./grant.ts";
import { report } from "./report.ts";
import { RESET_WAIT_MINUTES, TIMEOUT_MINUTES } from "./settings.ts";
import {
  agentsWithWorker,
  answerPath,
  appendLog,
  deleteMessages,
  patchAgent,
  readAgent,
  unreadMessages,
  withAgentsLocked,
} from "./store.ts";

type UnreadMessages = ReturnType<typeof unreadMessages>;
type TurnResult = Pick<JobResult, "outcome" | "problem" | "answer" | "servedBy">;

const ROLE =
  "You are a background subagent, and nobody can answer a question or a permission prompt. Work on your own, " +
  "state what you assume, and end with a complete report: your last message is all that your caller receives.";
const LOGGED_INPUT = 300;

export async function work(ctx: Context, id: string): Promise<void> {
  const stop = new AbortController();
  using _signals = onSignals(STOP_SIGNALS, () => stop.abort());
  for (let hasMore = true; hasMore; ) {
    const { agent, messages } = withAgentsLocked(ctx, () => ({
      agent: readAgent(ctx, id),
      messages: unreadMessages(ctx, id),
    }));
    if (agent?.worker?.id !== ctx.pid) return;
    const result = await answer(ctx, agent, messages, stop.signal).catch(async (error): Promise<TurnResult> => {
      await logFailure(ctx, `subagent ${agent.name}`, error);
      return { outcome: "crashed", problem: describeError(error), answer: "", servedBy: [] };
    });
    hasMore = saveResult(ctx, agent, messages, result);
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
  appendLog(ctx, agent.id, "caller", text);
  const result = await runHeadless(ctx, {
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
    failover: {
      ...agent.reach,
      clients: allowedClients(ctx, agent.cwd, agent.reach.clients),
      subject: `subagent ${agent.name}`,
      ceilings,
      maxWaitMs: readSetting(ctx, RESET_WAIT_MINUTES) * MINUTE,
      busy: () => busyAccounts(agentsWithWorker(ctx).filter(({ id }) => id !== agent.id)),
    },
    signal,
    ...recorders(ctx, agent, messages),
  });
  if (result.outcome !== "capped") return result;
  return { ...result, problem: joined(" ", [result.problem, suggestClientFor(ctx, agent.cwd, agent.reach.clients)]) };
}

function recorders(
  ctx: Context,
  { id, name }: Agent,
  messages: UnreadMessages,
): Pick<Job, "onStart" | "onReply" | "onNotice" | "onWait"> {
  return {
    onStart(client) {
      const account = accountRef(findRunAccount(ctx, client.accountId));
      patchAgent(ctx, id, { client, waitingUntil: undefined, ...(account && { account }) });
    },
    onReply({ text, calls, isSubagent }) {
      // Until the model has seen them, the messages are kept for the next try.
      deleteMessages(ctx, id, messages.at(-1)?.number ?? 0);
      if (text && !isSubagent) appendLog(ctx, id, name, text);
      for (const call of calls) {
        appendLog(ctx, id, call.name, truncate(redactSecrets(JSON.stringify(call.input ?? {})), LOGGED_INPUT));
      }
    },
    onNotice: (news) => appendLog(ctx, id, "ccherd", news),
    onWait: (waitingUntil) => patchAgent(ctx, id, { waitingUntil }),
  };
}

/** Stores how the work ended, and says whether more has come in meanwhile. */
function saveResult(ctx: Context, { id, servedBy }: Agent, messages: UnreadMessages, result: TurnResult): boolean {
  const { outcome, problem } = result;
  writeAtomic(answerPath(ctx, id), result.answer);
  appendLog(ctx, id, "ccherd", [`${outcome}.`, problem].filter(Boolean).join(" "));
  const newcomers = result.servedBy.filter((account) => !servedBy.some((known) => known.id === account.id));
  return withAgentsLocked(ctx, () => {
    if (hasAnswered(outcome)) deleteMessages(ctx, id, messages.at(-1)?.number ?? 0);
    const hasMore = hasAnswered(outcome) && unreadMessages(ctx, id).length > 0;
    patchAgent(ctx, id, {
      outcome,
      problem,
      servedBy: [...servedBy, ...newcomers.map((account) => accountRef(account) as AccountRef)],
      client: undefined,
      waitingUntil: undefined,
      ...(!hasMore && { worker: undefined }),
    });
    return hasMore;
  });
}
