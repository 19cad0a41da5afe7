import type { Context } from "../../core/context.ts";
import type { HookInput } from "./hook-protocol.ts";

/** Set in the sessions of the kit's headless runner. */
export const RUNNER_VARIABLE = "OVERKIT_RUNNER";

/** `claude -p` or an SDK run: its caller decides for itself what to send next. */
export function isDriven(ctx: Context): boolean {
  return ctx.env.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk") ?? false;
}

/** Whether nobody is there: `claude -p`, an SDK run, a background session or a subagent. */
export function isHeadless(ctx: Context, input?: HookInput): boolean {
  const entrypoint = ctx.env.CLAUDE_CODE_ENTRYPOINT ?? "cli";
  if (input?.agent_id || isDriven(ctx)) return true;
  // An editor drives the client through pipes too, under an entrypoint of its own, with a person at the other end.
  return entrypoint === "cli" && ctx.env.CLAUDE_CODE_SESSION_ATTENDED === "0";
}
