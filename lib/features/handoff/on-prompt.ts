import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import { isHeadless } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readDeparture } from "./departure.ts";
import { readFill } from "./fill.ts";
import { describeOffer, takeOffer } from "./thresholds.ts";

/** Offers a handoff when the context has passed a threshold. */
export default async function onPrompt(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (isHeadless(ctx, input) || !isUsersPrompt(input.prompt ?? "")) return undefined;
  const departure = readDeparture(ctx, input.session_id);
  if (departure) return (await import("./leave.ts")).stayOn(ctx, input.session_id, departure);
  const fill = readFill(ctx, input.session_id, input.transcript_path);
  return fill && takeOffer(ctx, input.session_id, fill) ? describeOffer(fill, "/handoff") : undefined;
}

// A command may never reach the model, and nobody need be there for a notification or a peer's message.
function isUsersPrompt(prompt: string): boolean {
  if (prompt.startsWith("/")) return !/^\/[\w:-]+(\s|$)/.test(prompt);
  return !prompt.startsWith("<task-notification") && !prompt.startsWith("<cross-session");
}
