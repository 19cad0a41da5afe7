import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import { isDriven, RUNNER_VARIABLE } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";

/** SessionEnd. A headless run stops its StopFailure hooks as it exits, often before they have acted, but awaits this. */
export default async function onEnd(ctx: Context, input: HookInput): Promise<undefined> {
  if (isDriven(ctx) && !ctx.env[RUNNER_VARIABLE]) await (await import("./last-cap.ts")).catchLastCap(ctx, input);
}
