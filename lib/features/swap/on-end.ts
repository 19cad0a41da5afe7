import { type HookInput, isDriven, RUNNER_VARIABLE } from "../../clients/claude/hook-protocol.ts";
import { awaitLastRequest } from "../../clients/claude/last-request.ts";
import type { Context } from "../../core/context.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";

/** SessionEnd. A headless run stops its StopFailure hooks as it exits, often before they have acted, but awaits this. */
export default async function onEnd(ctx: Context, input: HookInput): Promise<undefined> {
  if (isDriven(ctx) && !ctx.env[RUNNER_VARIABLE]) await catchLastCap(ctx, input);
}

/** Handles the cap that a session has just ended on. One that has been handled already causes no second switch. */
export async function catchLastCap(ctx: Context, input: HookInput): Promise<void> {
  const failure = { ...input, hook_event_name: "StopFailure" };
  const request = await awaitLastRequest(failure, 0);
  if (!request?.refusal || hasElapsed(request.sentAfter, MINUTE, ctx.now())) return;
  await (await import("./on-failure.ts")).onRateLimit(ctx, { ...failure, model: request.refusal.model });
}
