// Whether a limit will be reached before there is another chance to move.

import { PROBE_INTERVAL } from "../../accounts/usage/refresh.ts";
import { isSameReset, type Window } from "../../accounts/usage/usage.ts";
import { isSameLimit } from "../../clients/claude/limits.ts";
import { MINUTE, SECOND } from "../../core/time.ts";

/** Where the figures come from: each reply of the session, or only the usage probes. */
export type ReadingSource = "replies" | "probes";

export const NEARLY_FULL = 98;

// Below this, a burst of work says too little to be worth resending every conversation uncached.
const EARLIEST_PERCENT = 80;
const NEXT_READING_WITHIN = { replies: 15 * SECOND, probes: PROBE_INTERVAL + MINUTE };
const RATE_SPAN = 10 * MINUTE;
// A rise is projected to at most this many times its size, because two readings close together exaggerate a rate.
const MAX_PROJECTION = 3;

/** Adds the windows that have moved, and drops the samples that are too old to give a rate. */
export function withSamples(samples: Window[], windows: Window[]): Window[] {
  return windows.flatMap((window) => {
    const earlier = samplesOf(samples, window);
    if (earlier.at(-1)?.percent === window.percent) return earlier;
    return [...earlier.filter(({ readAt }) => window.readAt - readAt <= RATE_SPAN), window];
  });
}

/** `switchMs` is how long a session takes to see a switch. */
export function isAboutToFill(
  window: Window,
  samples: Window[],
  { now, source, switchMs }: { now: number; source: ReadingSource; switchMs: number },
): boolean {
  if (window.percent >= NEARLY_FULL) return true;
  if (window.percent < EARLIEST_PERCENT) return false;
  // Replies carry no figure for a model's own limit.
  const leadMs = NEXT_READING_WITHIN[window.kind === "model" ? "probes" : source] + switchMs;
  const reachMs = Math.min(leadMs, (window.resetsAt ?? Infinity) - now);
  return samplesOf(samples, window).some(({ percent, readAt }) => {
    const rise = (window.percent - percent) * Math.min(MAX_PROJECTION, reachMs / Math.max(1, now - readAt));
    return window.percent + rise >= 100;
  });
}

function samplesOf(samples: Window[], window: Window): Window[] {
  return samples.filter(
    (sample) =>
      isSameLimit(sample, window) &&
      (sample.resetsAt === window.resetsAt || isSameReset(sample.resetsAt, window.resetsAt)),
  );
}
