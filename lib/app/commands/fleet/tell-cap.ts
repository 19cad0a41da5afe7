import { defineCommand } from "../../../core/command.ts";
import { quietly } from "../../../core/failures.ts";
import { acquireMutex } from "../../../core/mutex.ts";
import { shortHash } from "../../../core/text.ts";
import { CAPPED } from "../../../features/fleet/requests/swap.ts";
import { tryAsking } from "../../../services/remote/ask.ts";
import { readMachines } from "../../../services/remote/machines.ts";
import { ownReadings } from "../../../services/remote/readings.ts";
import { isOffline, MachineError } from "../../../services/remote/trouble.ts";

export default defineCommand({
  summary: "Tell every machine that an account has reached a limit",
  examples: [],
  hidden: true,
  args: {
    account: { type: "string", required: true, description: "The account's id" },
    model: { type: "string", description: "The model that was refused" },
  },
  async run(ctx, { args: { account: accountId, model } }) {
    // Sessions that are stopped together share one telling.
    using turn = await acquireMutex(ctx, `tell-cap-${shortHash(`${accountId} ${model}`, 12)}`);
    if (!turn) return;
    const input = { accountId, model, readings: ownReadings(ctx, { refusals: true }) };
    const tell = async (host: string): Promise<void> => {
      const { trouble } = await tryAsking(ctx, host, CAPPED, input);
      // A machine that is asleep spends nothing, and its own instant swap is there when it wakes.
      if (trouble && !isOffline(trouble)) throw new MachineError(trouble);
    };
    await Promise.all(readMachines(ctx).map((host) => quietly(ctx, "fleet swap", () => tell(host))));
  },
});
