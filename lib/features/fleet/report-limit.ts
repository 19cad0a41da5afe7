import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { shortHash } from "../../core/text.ts";
import { tryAsking } from "../../services/remote/ask.ts";
import { readMachines } from "../../services/remote/machines.ts";
import { ownReadings } from "../../services/remote/readings.ts";
import { isOffline, MachineError } from "../../services/remote/trouble.ts";
import { CAPPED } from "./requests/swap.ts";

/** Tells every machine that an account has reached a rate limit. It runs as a worker. */
export async function reportLimit(ctx: Context, accountId: string, model: string | undefined): Promise<void> {
  // When several sessions are stopped together, only one of them reports it.
  using turn = await acquireMutex(ctx, `tell-cap-${shortHash(`${accountId} ${model}`, 12)}`);
  if (!turn) return;
  const input = { accountId, model, readings: ownReadings(ctx, { refusals: true }) };
  const tell = async (host: string): Promise<void> => {
    const { trouble } = await tryAsking(ctx, host, CAPPED, input);
    // A machine that is asleep spends nothing, and its own instant swap is there when it wakes.
    if (trouble && !isOffline(trouble)) throw new MachineError(trouble);
  };
  await Promise.all(readMachines(ctx).map((host) => quietly(ctx, "fleet swap", () => tell(host))));
}
