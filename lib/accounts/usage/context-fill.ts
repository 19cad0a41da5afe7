// How full a session's context is. Claude Code tells the statusline but not the hooks, so the statusline saves it.

import { readContextTokens } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { readNote, writeNote } from "../../core/notes.ts";

export type ContextFill = {
  /** The input of the last request, cached or not. Unknown before the first reply, and 0 just after a compaction. */
  tokens?: number;
  windowSize?: number;
  /** The model's id. */
  model?: string;
  /** The account that served the last reply, if that is known. After a swap it is not yet the live one. */
  accountId?: string;
  /** When any of this last changed. */
  at: number;
};

/** Nothing for a session without overkit's statusline, such as a headless one. */
export function readContextFill(ctx: Context, sessionId: string): ContextFill | undefined {
  return readNote<ContextFill>(ctx, "gauge", sessionId);
}

export function writeContextFill(ctx: Context, sessionId: string, figures: Omit<ContextFill, "at">): void {
  const known = readContextFill(ctx, sessionId);
  if (known && Bun.deepEquals(known, { ...figures, at: known.at })) return;
  writeNote(ctx, "gauge", sessionId, { ...figures, at: ctx.now() });
}

/** The share of the window in use. If the tokens exceed the window, its stated size is wrong and there is no figure. */
export function contextPercent({ tokens, windowSize }: Pick<ContextFill, "tokens" | "windowSize">): number | undefined {
  if (tokens === undefined || !windowSize || tokens > windowSize) return undefined;
  return Math.round((tokens / windowSize) * 100);
}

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
