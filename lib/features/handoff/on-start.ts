import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { beaconLitAt } from "./beacon.ts";

/** Most sessions start with nothing waiting, which one stat can tell. */
export default async function onStart(
  ctx: Context,
  input: HookInput,
  hookName: string,
): Promise<HookReply | undefined> {
  if (beaconLitAt(ctx) === undefined) return undefined;
  return await (await import("./deliver.ts")).deliverPart(ctx, input, hookName);
}
