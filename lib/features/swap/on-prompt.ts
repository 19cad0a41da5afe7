import { glanceAtPayer } from "../../accounts/usage/payer.ts";
import { activeBlocks, currentWindows } from "../../accounts/usage/usage.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { endStall } from "./stall.ts";

/** UserPromptSubmit: cancels whatever was waiting to wake the session, and keeps the prompt off a capped account. */
export default async function onPrompt(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  endStall(ctx, input.session_id);
  const payer = glanceAtPayer(ctx);
  if (!payer) return undefined;
  const isFull = currentWindows(payer.usage, ctx.now()).some(({ percent }) => percent >= 100);
  if (!isFull && activeBlocks(payer.usage, ctx.now()).length === 0) return undefined;
  return await (await import("./before-prompt.ts")).avoidKnownCap(ctx, input, payer.account);
}
