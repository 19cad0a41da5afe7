// When to look ahead, besides at each render of the statusline: before a prompt, and at each tick.
import { readRoster } from "../../../accounts/logins/roster.ts";
import { readGauge } from "../../../accounts/usage/gauge.ts";
import { glanceAtPayer, isPinned } from "../../../accounts/usage/payer.ts";
import { PROBE_INTERVAL } from "../../../accounts/usage/refresh.ts";
import type { HookInput, HookReply } from "../../../clients/claude/hook-protocol.ts";
import { defaultProfile } from "../../../clients/claude/profile.ts";
import { callerSession, liveSessions } from "../../../clients/claude/sessions.ts";
import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { SECOND } from "../../../core/time.ts";
import { INSTANT_SWAP } from "../settings.ts";
import { moveAhead, needsMovingAhead } from "./ahead.ts";
import { hasFunctionHooks, noteLastSession } from "./function-hooks.ts";

const PROBE_WAIT = 20 * SECOND;

export async function beforePrompt(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const session = callerSession(ctx);
  if (!session) return undefined;
  noteLastSession(ctx, hasFunctionHooks(ctx, session));
  // A typed command may be answered with no request.
  if (input.prompt?.startsWith("/") || !needsMovingAhead(ctx, session)) return undefined;
  if (isPinned(ctx) || !glanceAtPayer(ctx)) return undefined;
  const message = await moveAhead(ctx, { model: readGauge(ctx, input.session_id)?.model, source: "replies" });
  return message === undefined ? undefined : { message };
}

/** Only a probe has figures for a model's own limit, and for a session with neither statusline nor function hooks. */
export async function atTick(ctx: Context): Promise<void> {
  const busy = liveSessions(defaultProfile(ctx)).filter((one) => one.status === "busy" && needsMovingAhead(ctx, one));
  const live = busy.length > 0 && readSetting(ctx, INSTANT_SWAP) && readRoster(ctx).live;
  if (!live) return;
  const [{ refreshUsage }, { otherModelsInUse }] = await Promise.all([
    import("../../../accounts/usage/refresh.ts"),
    import("../models-in-use.ts"),
  ]);
  await refreshUsage(ctx, [live], { maxAge: PROBE_INTERVAL, waitMs: PROBE_WAIT });
  const isUnseen = busy.some((one) => !hasFunctionHooks(ctx, one) && !readGauge(ctx, one.sessionId));
  const model = [...new Set(otherModelsInUse(ctx, {}))].join(",") || undefined;
  await moveAhead(ctx, { model, source: isUnseen ? "probes" : "replies" });
}
