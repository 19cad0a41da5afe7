import { existsSync } from "node:fs";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { beaconLitAt } from "./beacon.ts";
import { overclaudeFolder } from "./peer-folder.ts";

/** Most sessions start with nothing waiting, which two stats can tell. */
export default async function onStart(
  ctx: Context,
  input: HookInput,
  hookName: string,
): Promise<HookReply | undefined> {
  if (!existsSync(overclaudeFolder(ctx)) && beaconLitAt(ctx) === undefined) return undefined;
  return await (await import("./deliver.ts")).deliverPart(ctx, input, hookName);
}
