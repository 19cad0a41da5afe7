// Decides when a context is full enough to offer a handoff, for either client.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readSetting, type Setting } from "../../core/settings.ts";
import { inThousands } from "../../core/text.ts";

/** The percentage is the one that the client shows. It is absent while the window's size is unknown. */
export type ContextSize = { tokens: number; percent?: number };

const REARM_POINTS = 10;
// A token threshold can be smaller than ten points of a large window, so it re-arms after falling by a sixth instead.
const REARM_TOKEN_RATIO = 5 / 6;
const FEWEST_TOKENS = 1000;

/** Each is a percentage if it is 100 or less, and otherwise a number of tokens. */
export const THRESHOLDS: Setting<number[]> = {
  key: "handoff.thresholds",
  description: "How full the context is when a handoff is offered",
  default: [60, 75, 85],
  range: 'a list of percentages or token counts, such as "60, 75, 300k", or "off"',
  schema: v.pipe(v.unknown(), v.transform(parseThresholds), v.array(v.pipe(v.number(), v.check(isThreshold)))),
};

/** Says whether to offer now, and which thresholds count as offered. Passing several at once is one offer. */
export function crossThresholds(
  thresholds: number[],
  offered: number[],
  fill: ContextSize,
): { isDue: boolean; offered: number[] } {
  const now = thresholds.filter((threshold) =>
    offered.includes(threshold) ? !hasFallenFrom(threshold, fill) : hasReached(threshold, fill),
  );
  return { isDue: now.some((threshold) => !offered.includes(threshold)), offered: now };
}

/** Whether this session is due an offer, which then counts as made. */
export function takeOffer(ctx: Context, sessionId: string, fill: ContextSize): boolean {
  const before = readNote<{ offered: number[] }>(ctx, "handoff-offers", sessionId)?.offered ?? [];
  const { isDue, offered } = crossThresholds(readSetting(ctx, THRESHOLDS), before, fill);
  if (isDue || offered.length !== before.length) writeNote(ctx, "handoff-offers", sessionId, { offered });
  return isDue;
}

/** What the model and the user are told. `command` is how this client's user asks for a handoff. */
export function describeOffer(fill: ContextSize, command: string): { context: string; message: string } {
  const tokens = `${inThousands(fill.tokens)} tokens`;
  const state = fill.percent === undefined ? `holds ${tokens}` : `is ${fill.percent}% full (${tokens})`;
  return {
    context:
      `Context watch: this conversation's context ${state}. Do what the user asked, then offer in one sentence to ` +
      `carry the work to a fresh session with ${command}. Start a handoff only if they say so, and do not offer again.`,
    message: `The context ${state}. ${command} carries the work to a fresh session.`,
  };
}

function hasReached(threshold: number, fill: ContextSize): boolean {
  return (threshold <= 100 ? (fill.percent ?? 0) : fill.tokens) >= threshold;
}

function hasFallenFrom(threshold: number, fill: ContextSize): boolean {
  if (threshold > 100) return fill.tokens <= threshold * REARM_TOKEN_RATIO;
  return fill.percent !== undefined && fill.percent <= threshold - REARM_POINTS;
}

function isThreshold(value: number): boolean {
  return (value >= 1 && value <= 100) || value >= FEWEST_TOKENS;
}

function parseThresholds(value: unknown): unknown {
  const text = String(value).trim().toLowerCase();
  if (["", "off", "false", "none"].includes(text)) return [];
  // "300,000" falls apart into 300 and 0, neither of which is a threshold, so it is refused and never misread.
  return (text.match(/[^\s,[\]"']+/g) ?? []).map((word) => {
    const [, digits, unit] = /^(\d+(?:\.\d+)?)([%km]?)$/.exec(word) ?? [];
    if (unit === "%" && Number(digits) > 100) return Number.NaN;
    return Number(digits) * ({ k: 1e3, m: 1e6 }[unit ?? ""] ?? 1);
  });
}
