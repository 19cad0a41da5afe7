import { type Account, accountName } from "../../accounts/logins/account.ts";
import { readGauge } from "../../accounts/usage/gauge.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import { typedCommandName } from "../../app/slash/table.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readSetting } from "../../core/settings.ts";
import { SECOND } from "../../core/time.ts";
import { PROJECT_VARIABLE } from "../../services/launch/relaunch.ts";
import { autoAccountId } from "../projects/session-move.ts";
import { describeNoRoom, describeObstacle, describeRoom, knownObstacle } from "./room.ts";
import { INSTANT_SWAP } from "./settings.ts";

const SWITCH_WAIT = 3 * SECOND;

/** The prompt is sent whatever happens here: the server has the last word on a limit. */
export async function avoidKnownCap(ctx: Context, input: HookInput, account: Account): Promise<HookReply | undefined> {
  // This hook is not told the model. Without the statusline, a model's own limit is left for the server to report.
  const model = readGauge(ctx, input.session_id)?.model;
  const obstacle = knownObstacle(ctx, account, model);
  if (!obstacle || typedCommandName(/^\/(\S+)/.exec(input.prompt ?? "")?.[1] ?? "")) return undefined;
  // Its refusal moves the session with its project.
  if (autoAccountId(ctx, ctx.env[PROJECT_VARIABLE]) && readSetting(ctx, INSTANT_SWAP)) return undefined;
  const cause = describeObstacle(obstacle);
  if (isPinned(ctx) || !readSetting(ctx, INSTANT_SWAP))
    return { message: `${cause} ${describeRoom(ctx, account, model)}` };
  const { moveOn } = await import("./move-on.ts");
  const outcome = await moveOn(ctx, { model, sessionId: input.session_id, trigger: "cap", waitMs: SWITCH_WAIT }).catch(
    (error) => {
      // A slow renewal is no fault. The refusal of this prompt brings a switch that can wait for longer.
      if (!(error instanceof KitError && error.type === "ClaudeCodeLockTimeout")) throw error;
    },
  );
  if (!outcome) return undefined;
  if (outcome.noRoom) return { message: `${cause} ${describeNoRoom(ctx, outcome.noRoom, model)}` };
  const { left, live } = outcome;
  if (left) await (await import("./rescue.ts")).announceSwap(ctx, { from: left, to: live, cause });
  return { message: `${cause} Switched to ${accountName(live)}.` };
}
