import type { Context } from "../../core/context.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { startInBackground } from "../../core/subprocess.ts";
import type { Errands, Launch } from "./cadence.ts";

export const LAUNCH_MUTEX = "statusline-launch";

/** Starts the background refresh, unless another render has done so since `seen` was read. */
export async function launchRefresh(ctx: Context, errands: Errands, seen: Launch | undefined): Promise<void> {
  using turn = await acquireMutex(ctx, LAUNCH_MUTEX);
  if (!turn || readNote<Launch>(ctx, "statusline", "launch")?.at !== seen?.at) return;
  const at = ctx.now();
  writeNote(ctx, "statusline", "launch", { at, upkeepAt: errands.upkeep ? at : seen?.upkeepAt });
  startInBackground(ctx, "statusline", [
    "refresh",
    ...(errands.upkeep ? [] : ["--no-upkeep"]),
    ...(errands.isIdle ? ["--idle"] : []),
    ...(errands.checkout === undefined ? [] : [`--checkout=${errands.checkout}`]),
  ]);
}
