import type { Context } from "../../core/context.ts";
import { MINUTE } from "../../core/time.ts";
import { endLeader } from "../../os/process-group.ts";
import { stopClient } from "../../services/runner/stop.ts";
import type { Agent } from "./agent.ts";
import { dropMail, patchAgent, readAgent, withHerdLocked } from "./store.ts";

// The worker may have to let its client finish renewing a login.
const WORKER_GRACE = 1.5 * MINUTE;

/** Ends a subagent's work, also when its worker has died and left the client running. Unread messages are dropped. */
export async function stopAgent(ctx: Context, { id, worker }: Agent): Promise<void> {
  if (!worker) return;
  await endLeader(worker, { graceMs: WORKER_GRACE, isDone: () => readAgent(ctx, id)?.worker?.id !== worker.id });
  const client = withHerdLocked(ctx, () => {
    const agent = readAgent(ctx, id);
    if (agent?.worker && agent.worker.id !== worker.id) return undefined;
    dropMail(ctx, id);
    if (agent?.worker) patchAgent(ctx, id, { worker: undefined, outcome: "stopped", problem: "It was stopped." });
    return agent?.client;
  });
  if (client) await stopClient(ctx, client);
}
