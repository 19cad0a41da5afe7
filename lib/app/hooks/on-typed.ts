import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { describeError, expectedError } from "../../core/errors.ts";
import { logFailure, redactSecrets } from "../../core/failures.ts";
import { printable } from "../../core/text.ts";
import { splitWords, typedCommandName } from "../../core/typed-command.ts";
import { TYPED_COMMANDS } from "../slash/table.ts";

/** Answers a slash command. UserPromptExpansion, unlike UserPromptSubmit, never fires for a message from another session. */
export default async function onTyped(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const name = typedCommandName(input.command_name ?? "");
  // A bare name here is the user's own skill, which the client prefers to a plugin's.
  if (name === undefined || name === input.command_name) return undefined;
  const text = (input.command_args ?? "").trim();
  const { session_id: sessionId, transcript_path: transcriptPath, cwd = ctx.cwd } = input;
  try {
    const reply = await (await TYPED_COMMANDS[name]())(ctx, {
      text,
      words: splitWords(text),
      sessionId,
      transcriptPath,
      lastMessageId: input.last_message_id,
      cwd,
    });
    return reply.answer === undefined && reply.context === undefined ? undefined : reply;
  } catch (error) {
    if (!expectedError(error)) await logFailure(ctx, `/${name}`, error);
    return { answer: printable(redactSecrets(describeError(error))) };
  }
}
