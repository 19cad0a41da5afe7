// Tells cswap how the user's Claude Code turns start and end, and retries the ones it says to.
import type { BbPluginApi, PluginTurnFailedEvent } from "@get-bb/plugin-sdk";
import type { Flags } from "./cswap.ts";
import type { Projects } from "./projects.ts";
import type { Settings } from "./settings.ts";
import { PROVIDER } from "./view.ts";

type Thread = { id: string; projectId: string; providerId: string; visibility: string };

export function watchTurns(bb: BbPluginApi, projects: Projects, settings: () => Promise<Settings>): void {
  // A failure does not say which account it came from. A turn that started after the project's last move tells.
  const startedAfter = new Map<string, number>();
  const models = new Map<string, { projectId: string; model?: string | null }>();
  const modelFlags = (thread: Thread): Flags => {
    const inProject = [...models.values()].flatMap(
      ({ projectId, model }) => (projectId === thread.projectId && model) || [],
    );
    // Until a model is known it may be Fable, which some plans bill to credits.
    return { "turn-model": models.get(thread.id)?.model, "other-models": [...new Set(inProject)].join() || "fable" };
  };
  const isManaged = async (thread: Thread): Promise<boolean> =>
    thread.providerId === PROVIDER && thread.visibility !== "hidden" && (await settings()).automatic;
  const logging =
    <Event>(handle: (event: Event) => Promise<void>) =>
    (event: Event): Promise<void> =>
      handle(event).catch((error: Error) => bb.log.warn(error.message));

  async function onCreated({ thread }: { thread: Thread }): Promise<void> {
    startedAfter.set(thread.id, Date.now());
    const isNew = !(await projects.notNew()).includes(thread.projectId);
    await projects.decide(thread.projectId, { ...modelFlags(thread), new: isNew, stay: !(await isManaged(thread)) });
  }

  async function onIdle({ thread }: { thread: Thread }): Promise<void> {
    if (await isManaged(thread)) await projects.decide(thread.projectId, modelFlags(thread));
  }

  async function onFailed(event: PluginTurnFailedEvent): Promise<void> {
    const { threadId, attemptNumber: attempt } = event;
    const sentAfter = startedAfter.get(threadId);
    const failure = failureOf(event);
    if (!failure) return;
    const thread = await bb.sdk.threads.get({ threadId });
    if (!(await isManaged(thread))) return;
    const facts = { ...failure, attempt, "sent-after": sentAfter, ...modelFlags(thread) };
    const answer = await projects.decide(thread.projectId, facts);
    if (!answer) return;
    if (answer.retry === null) return bb.log.info(`Thread ${threadId} is not retried: ${answer.reason}.`);
    startedAfter.set(threadId, Date.now());
    await retryTurn(bb, event, `overkit: ${answer.reason}`, answer.retry === "now" ? undefined : answer.retry);
  }

  bb.events.on("thread.created", logging(onCreated));
  bb.events.on("thread.idle", logging(onIdle));
  bb.events.on("turn.failed", logging(onFailed));
  bb.events.on("thread.archived", ({ thread }) => {
    startedAfter.delete(thread.id);
    models.delete(thread.id);
  });
  // bb holds every message for this hook and fails it on a throw, so the hook only takes notes.
  bb.experimental_hooks?.on("message.dispatch", ({ thread, attempt, requestedExecution }) => {
    if (attempt === "start-turn" && thread.providerId === PROVIDER) {
      startedAfter.set(thread.id, Date.now());
      models.set(thread.id, { projectId: thread.projectId, model: requestedExecution.model });
    }
    return { action: "proceed" };
  });
}

function failureOf({ errorInfo, rateLimits }: PluginTurnFailedEvent): Flags | undefined {
  if (errorInfo?.category === "unauthorized") return { failed: "login" };
  if (errorInfo?.category !== "rate-limit" || rateLimits?.kind !== "subscription-window") return undefined;
  // bb can report a refusal with the status of the reading before it, a warning.
  if (!["blocked", "warning"].includes(rateLimits.status)) return undefined;
  const [window] = rateLimits.windows
    .filter(({ status }) => status === "blocked")
    .sort((one, other) => (other.resetsAtMs ?? 0) - (one.resetsAtMs ?? 0));
  return { failed: "limit", window: window?.providerKey, "resets-at": window?.resetsAtMs };
}

/** bb keeps one retry for a turn, and its own provider-retry plugin may queue that at any moment. */
async function retryTurn(bb: BbPluginApi, turn: PluginTurnFailedEvent, reason: string, sendAt?: number): Promise<void> {
  const { threads } = bb.sdk;
  const { threadId, requestId: turnRequestId } = turn;
  const attempt = async (): Promise<unknown> => {
    const queuedMessageId = await queuedRetry(bb, turn);
    if (queuedMessageId && sendAt === undefined) {
      return await threads.queuedMessages.send({ threadId, queuedMessageId, mode: "auto" }).catch(unlessUnderWay);
    }
    if (queuedMessageId) await threads.queuedMessages.delete({ threadId, queuedMessageId }).catch(unlessUnderWay);
    return await threads.retry({ threadId, turnRequestId, reason, sendAt });
  };
  await attempt().catch(async (error) => {
    if (await queuedRetry(bb, turn)) await attempt();
    else unlessUnderWay(error);
  });
}

async function queuedRetry(bb: BbPluginApi, turn: PluginTurnFailedEvent): Promise<string | undefined> {
  const rows = await bb.sdk.threads.queuedMessages.list({ threadId: turn.threadId });
  // Later attempts have request ids of their own, while the row keeps naming the first.
  return rows.find(
    ({ payload }) =>
      payload.kind === "retry" &&
      payload.attempt === turn.attemptNumber + 1 &&
      (turn.attemptNumber > 1 || payload.retryOfTurnRequestId === turn.requestId),
  )?.id;
}

// 404 and 409 mean that the row has gone, or is being sent.
function unlessUnderWay(error: { status?: number }): void {
  if (error.status !== 404 && error.status !== 409) throw error;
}
