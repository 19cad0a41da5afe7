import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readDeparture } from "./departure.ts";

export default async function onEnd(ctx: Context, input: HookInput): Promise<undefined> {
  const departure = readDeparture(ctx, input.session_id);
  if (departure) await (await import("./leave.ts")).finishSession(ctx, input, departure);
}
