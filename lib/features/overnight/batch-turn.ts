import type { Context } from "../../core/context.ts";
import { acquireMutex } from "../../core/mutex.ts";

/** The right to run jobs. The system takes it back from a runner that dies. */
export function takeBatchTurn(ctx: Context, waitMs: number): Promise<Disposable | undefined> {
  return acquireMutex(ctx, "overnight", waitMs);
}

export async function isBatchRunning(ctx: Context): Promise<boolean> {
  using turn = await takeBatchTurn(ctx, 0);
  return !turn;
}
