import { markWorking, readRoster } from "../../accounts/logins/roster.ts";
import { readPayer } from "../../accounts/usage/payer.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { isRefused, withSuccess } from "../../accounts/usage/usage.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { MINUTE } from "../../core/time.ts";
import { awaitLastTry, bypassesLogin, whoServed } from "./attribution.ts";

const TRANSCRIPT_WAIT_MS = 300;
// With no transcript to say when the last request was sent, it is taken to be no older than this.
const LONGEST_REPLY = 10 * MINUTE;

/** Stop: a reply proves that the account which served it works, so its earlier refusals are cleared. */
export default async function onStop(ctx: Context, input: HookInput): Promise<undefined> {
  const payer = readPayer(ctx);
  if (!payer) return;
  if (!isRefused(payer.usage, input.model, ctx.now()) && payer.account.rejected === undefined) return;
  if (await bypassesLogin(payer.account, input, TRANSCRIPT_WAIT_MS)) return;
  const request = (await awaitLastTry(ctx, input, TRANSCRIPT_WAIT_MS)) ?? { sentAfter: ctx.now() - LONGEST_REPLY };
  const { account, isCertain } = whoServed(ctx, readRoster(ctx), payer.account, request);
  if (!isCertain) return;
  updateUsage(ctx, account.id, (usage) => withSuccess(usage, input.model, request.sentAfter));
  markWorking(ctx, account);
}
