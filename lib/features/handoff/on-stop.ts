import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readDeparture, writeLastTurn } from "./departure.ts";

/** Notes the window's size for the next prompt, and carries out what a handoff left for the end of the turn. */
export default async function onStop(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const { session_id: sessionId, context_window, background_tasks = [] } = input;
  const windowSize = context_window?.context_window_size;
  writeLastTurn(ctx, sessionId, { windowSize, backgroundTasks: background_tasks.length });
  const departure = readDeparture(ctx, sessionId);
  if (!departure?.switchTo && !departure?.isEnding) return undefined;
  const { finishTurn } = await import("./leave.ts");
  return { message: await finishTurn(ctx, sessionId, departure) };
}
