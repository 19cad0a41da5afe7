// A session's model and context, from the statusline's note and the transcript.
import { readContextTokens } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { type ContextFill, readContextFill } from "./context-fill.ts";

/** The model that overkit's statusline last saw in the session, or without that, the model of its last reply. */
export function sessionModel(ctx: Context, sessionId: string, transcript: string | undefined): string | undefined {
  return readContextFill(ctx, sessionId)?.model ?? (transcript && readContextTokens(transcript)?.model);
}

/** The statusline is drawn a moment after a reply, so the transcript's tokens are the fresher. */
export function sessionContext(
  ctx: Context,
  sessionId: string,
  transcript: string | undefined,
): Omit<ContextFill, "at"> {
  const fill = readContextFill(ctx, sessionId);
  const last = transcript ? unlessItFails(() => readContextTokens(transcript)) : undefined;
  return { model: fill?.model ?? last?.model, tokens: last?.tokens ?? fill?.tokens, windowSize: fill?.windowSize };
}
