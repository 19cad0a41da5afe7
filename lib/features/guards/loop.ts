// The loop guard's hook. An open session keeps running it after the guard is turned off.
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { LOOP_GUARD } from "./settings.ts";

export default async function guardLoops(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  return readSetting(ctx, LOOP_GUARD) ? await (await import("./failures.ts")).countFailures(ctx, input) : undefined;
}
