// How full a session's context is. The statusline is told this on every turn and hooks are not, so it passes it on.
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";

export type Gauge = {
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

/** Nothing for a session without the kit's statusline, such as a headless one. */
export function readGauge(ctx: Context, sessionId: string): Gauge | undefined {
  return readNote<Gauge>(ctx, "gauge", sessionId);
}

export function writeGauge(ctx: Context, sessionId: string, figures: Omit<Gauge, "at">): void {
  const known = readGauge(ctx, sessionId);
  if (known && Bun.deepEquals(known, { ...figures, at: known.at })) return;
  writeNote(ctx, "gauge", sessionId, { ...figures, at: ctx.now() });
}

/** The share of the window in use. More tokens than it holds mean that its stated size is wrong, and give nothing. */
export function contextPercent({ tokens, windowSize }: Pick<Gauge, "tokens" | "windowSize">): number | undefined {
  if (tokens === undefined || !windowSize || tokens > windowSize) return undefined;
  return Math.round((tokens / windowSize) * 100);
}
