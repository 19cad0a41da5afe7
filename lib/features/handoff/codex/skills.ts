// The hook's half of $handoff, $handoff-claude, $handoff-status and $handoff-cancel.

import { codexAccountsWithRoom, useCommand } from "../../../accounts/codex/accounts.ts";
import { isCapped, readMeter, recordBucket } from "../../../accounts/codex/meter.ts";
import packageRequest from "../../../assets/codex/package-request.md" with { type: "text" };
import { callerAccount } from "../../../clients/codex/homes.ts";
import type { CodexHookReply } from "../../../clients/codex/hook-protocol.ts";
import type { RolloutTail } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { describeError, KitError } from "../../../core/errors.ts";
import { inThousands } from "../../../core/text.ts";
import { cancel, describeStatus, numberedHandoff } from "../manage.ts";
import { restorePackage } from "../store.ts";
import { awaitPackage } from "./awaited.ts";
import type { Call } from "./hook.ts";
import type { Mention } from "./mention.ts";
import { HOW_TO_GO_ON, savePlain } from "./save.ts";

export async function serveMention(
  ctx: Context,
  call: Call,
  mention: Mention,
  tail: RolloutTail,
): Promise<CodexHookReply> {
  const isStuck = tail.failure === "unreadable-history" || isAtLimit(ctx, tail);
  if (mention.action === "save" && !isStuck) {
    awaitPackage(ctx, call, mention.client);
    // The format is not left to the skill, which Codex does not load when a project has one of the same name.
    return { context: packageRequest };
  }
  const answer = await Promise.try(() => act(ctx, call, mention, tail)).catch(describeError);
  if (mention.isAlone || isStuck) return { block: answer };
  return { message: answer, context: `overkit has already dealt with that skill, and told the user:\n${answer}` };
}

/** The ways on from an account that is at its limit. Nothing once the limit has reset. */
export function describeLimit(ctx: Context, tail: RolloutTail): string | undefined {
  if (!isAtLimit(ctx, tail)) return undefined;
  const [other] = codexAccountsWithRoom(ctx);
  const inCodex = other ? ` For another Codex account, type $handoff, quit, and run: ${useCommand(other)}` : "";
  return `This account is at its limit. $handoff-claude carries the work to Claude Code.${inCodex}`;
}

// A refused turn has no Stop hook, so the meter learns of it here.
function isAtLimit(ctx: Context, { failure, bucket }: RolloutTail): boolean {
  if (failure !== "limit") return false;
  const account = callerAccount(ctx);
  if (bucket) recordBucket(ctx, account, bucket);
  return isCapped(readMeter(ctx, account), ctx.now());
}

function act(ctx: Context, call: Call, mention: Mention, { fill }: RolloutTail): string | Promise<string> {
  if (mention.action === "cancel") return cancel(ctx, { folder: call.cwd, sessionId: call.session_id });
  if (mention.action === "restore") return restore(ctx, call, mention);
  if (mention.action !== "status") return savePlain(ctx, call, mention.client);
  const left = fill?.percent === undefined ? "" : `, ${100 - fill.percent}% left`;
  const size = fill ? `Context: ${inThousands(fill.tokens)} tokens${left}\n` : "";
  return `${size}${describeStatus(ctx, { folder: call.cwd })}`;
}

function restore(ctx: Context, call: Call, { client, number = "1" }: Mention): string {
  const chosen = numberedHandoff(ctx, { folder: call.cwd }, number);
  if (!chosen) {
    const fix = "See them with: swap-guard handoff history";
    throw new KitError("ValidationError", `There is no handoff ${number} in this folder.`, fix);
  }
  if (chosen.state === "pending" && chosen.holders.length > 0) {
    const fix = "Type /handoff codex there, or /handoff cancel.";
    throw new KitError("ValidationError", `"${chosen.goal}" is kept for a Claude Code session.`, fix);
  }
  const { goal } = restorePackage(ctx, chosen, { client, heldFor: call.session_id, holders: [] });
  return `Restored "${goal}". ${HOW_TO_GO_ON[client]}`;
}
