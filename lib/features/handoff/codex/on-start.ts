import type { CodexHookReply } from "../../../clients/codex/hook-protocol.ts";
import type { Context } from "../../../core/context.ts";
import { beaconLitAt } from "../beacon.ts";
import type { Call } from "./hook.ts";

/** Gives a new thread the package that is waiting in its folder. Most start with none, which one stat can tell. */
export default async function onStart(ctx: Context, call: Call): Promise<CodexHookReply | undefined> {
  if (call.source !== "startup" && call.source !== "clear") return undefined;
  if (beaconLitAt(ctx) === undefined) return undefined;
  if (!(await import("../../../clients/codex/rollout.ts")).isAttended(call.transcript_path)) return undefined;
  const reply = await (await import("./receive.ts")).receive(ctx, call.session_id, call.cwd);
  return reply.message ? reply : undefined;
}
