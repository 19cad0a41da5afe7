import { accountName } from "../../accounts/logins/account.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { readContextFill } from "../../accounts/usage/context-fill.ts";
import { isPinned, readPayer } from "../../accounts/usage/payer.ts";
import { isCapped } from "../../accounts/usage/usage.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { SECOND } from "../../core/time.ts";
import { typedCommandName } from "../../core/typed-command.ts";
import { PROJECT_VARIABLE } from "../../services/launch/relaunch.ts";
import { autoAccountId } from "../projects/assign.ts";
import { describeNoRoom, describeRoom, knownObstacle } from "./room.ts";
import { cancelWakeStep } from "./wake.ts";

const SWITCH_WAIT = 3 * SECOND;

/**
 * UserPromptSubmit: cancels a pending wake, and switches away from an account that is known to be capped.
 * The prompt is sent in any case, since only the server knows for sure.
 */
export default async function onPrompt(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  cancelWakeStep(ctx, input.session_id);
  const payer = readPayer(ctx);
  if (!payer || !isCapped(payer.usage, { now: ctx.now(), model: "all" })) return undefined;
  const { account } = payer;
  // This hook is not told the model. Without the statusline, a model's own limit is left for the server to report.
  const model = readContextFill(ctx, input.session_id)?.model;
  const obstacle = knownObstacle(ctx, account, model);
  if (!obstacle || typedCommandName(/^\/(\S+)/.exec(input.prompt ?? "")?.[1] ?? "")) return undefined;
  // A session of a floating project can move only while a request is held, so this one is left to be refused.
  if (autoAccountId(ctx, ctx.env[PROJECT_VARIABLE]) && readSetting(ctx, INSTANT_SWAP)) return undefined;
  const cause = `${accountName(account)}: ${obstacle.reason}.`;
  if (isPinned(ctx) || !readSetting(ctx, INSTANT_SWAP))
    return { message: `${cause} ${describeRoom(ctx, account, model)}` };
  // This hook runs for every prompt, and few of them need the code that switches.
  const { announceSwap, ignoreLockTimeout, switchIfCapped } = await import("./move.ts");
  const request = { model, sessionId: input.session_id, trigger: "cap", waitMs: SWITCH_WAIT } as const;
  const outcome = await switchIfCapped(ctx, request).catch(ignoreLockTimeout);
  if (!outcome) return undefined;
  if (outcome.noRoom) return { message: `${cause} ${describeNoRoom(ctx, outcome.noRoom, model)}` };
  const { left, live } = outcome;
  if (left) await announceSwap(ctx, { from: left, to: live, cause });
  return { message: `${cause} Switched to ${accountName(live)}.` };
}
