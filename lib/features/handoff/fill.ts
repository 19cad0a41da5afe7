import { contextPercent, readGauge } from "../../accounts/usage/gauge.ts";
import { readContextTokens } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { readLastTurn } from "./departure.ts";
import type { Fill } from "./thresholds.ts";

/** How full a Claude Code session's context is. Nothing when that is unknown, or more than its window is said to hold. */
export function readFill(ctx: Context, sessionId: string, transcript: string | undefined): Fill | undefined {
  const gauge = readGauge(ctx, sessionId);
  // The statusline is drawn a moment after the reply, so the transcript is the fresher of the two.
  const tokens = (transcript ? readContextTokens(transcript)?.tokens : undefined) ?? gauge?.tokens;
  const windowSize = gauge?.windowSize ?? readLastTurn(ctx, sessionId)?.windowSize;
  if (tokens === undefined || tokens > (windowSize ?? Infinity)) return undefined;
  return { tokens, percent: contextPercent({ tokens, windowSize }) };
}
