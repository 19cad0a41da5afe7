import type { CodexHookReply } from "../../../clients/codex/hook-protocol.ts";
import { type RolloutTail, readRolloutTail } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { describeOffer, takeOffer } from "../thresholds.ts";
import type { Call } from "./hook.ts";
import { findMention } from "./mention.ts";

const UNREADABLE =
  "The server could not read this thread's encrypted history, which happens after a change of login, so this prompt " +
  "was not sent.\nTo go on in a new thread, type: $handoff plain\nTo try again as it is, send the prompt once more.";

/** Serves the handoff skills, and offers a handoff when the thread is filling up or cannot go on. */
export default async function onPrompt(ctx: Context, call: Call): Promise<CodexHookReply | undefined> {
  const tail = readRolloutTail(call.transcript_path);
  const mention = findMention(call.prompt ?? "");
  if (mention) return await (await import("./skills.ts")).serveMention(ctx, call, mention, tail);
  const reply = await advise(ctx, call, tail);
  return reply && (await import("../../../clients/codex/rollout.ts")).isAttended(call.transcript_path)
    ? reply
    : undefined;
}

async function advise(ctx: Context, call: Call, tail: RolloutTail): Promise<CodexHookReply | undefined> {
  const { failure, fill } = tail;
  if (failure === "unreadable-history") return { block: UNREADABLE };
  const atLimit = failure === "limit" && (await import("./skills.ts")).describeLimit(ctx, tail);
  if (atLimit) return { message: atLimit };
  if (!fill || !takeOffer(ctx, call.session_id, fill)) return undefined;
  const { context, message } = describeOffer(fill, "$handoff");
  return {
    context: `${context} Only their typing $handoff starts one.`,
    message: fill.percent === undefined ? message : `Context ${100 - fill.percent}% left. ${message}`,
  };
}
