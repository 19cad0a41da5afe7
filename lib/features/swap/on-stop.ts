import { glanceAtPayer } from "../../accounts/usage/payer.ts";
import { isRefused } from "../../accounts/usage/usage.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";

/** Stop: a turn has ended well, which matters only on an account that has a refusal on record. */
export default async function onStop(ctx: Context, input: HookInput): Promise<undefined> {
  const payer = glanceAtPayer(ctx);
  if (!payer) return;
  if (!isRefused(payer.usage, input.model, ctx.now()) && payer.account.rejected === undefined) return;
  await (await import("./success.ts")).recordSuccess(ctx, input, payer.account);
}
