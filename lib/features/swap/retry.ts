import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import { isDriven } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { requestWake } from "./brake.ts";
import { RETRY_SERVER_ERRORS } from "./settings.ts";
import { postpone } from "./wake.ts";

const PAUSES = [30 * SECOND, 2 * MINUTE, 5 * MINUTE];

/** Has a turn that died of a passing fault carried on later, on the same account, if the user has asked for that. */
export function retryLater(ctx: Context, input: HookInput, news: string): void {
  if (input.agent_id || isDriven(ctx) || !readSetting(ctx, RETRY_SERVER_ERRORS)) return;
  const sessionId = input.session_id;
  const occasion = input.prompt_id ?? String(ctx.now());
  const { verdict, wakes } = requestWake(ctx, { sessionId, kind: "retry", occasion, perHour: PAUSES.length });
  const pause = PAUSES[wakes.length - 1];
  if (verdict === "granted" && pause) postpone(ctx, sessionId, { next: "wake", news, dueAt: ctx.now() + pause });
}
