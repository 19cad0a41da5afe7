// How often the background refresh does each of its jobs.
import { hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import type { Checkout } from "./checkout.ts";

/** When a render last started the refresh, and when it last asked it for the upkeep of accounts and extras. */
export type Launch = { at: number; upkeepAt: number };

export type Errands = { upkeep: boolean; isIdle: boolean; checkout?: string };

const IDLE_AFTER = 15 * MINUTE;
const SHORTEST_GAP = 3 * SECOND;
// Git gets at most a twentieth of the time.
const GIT_REST = 20;

/** What a render should start the refresh for, if anything. `activeAt` is the session's last prompt or reply. */
export function dueErrands(
  last: Launch | undefined,
  { checkout, activeAt, now }: { checkout?: Checkout; activeAt: number; now: number },
): Errands | undefined {
  if (last && !hasElapsed(last.at, SHORTEST_GAP, now)) return undefined;
  const isIdle = now - activeAt >= IDLE_AFTER;
  const period = isIdle ? 5 * MINUTE : MINUTE;
  const upkeep = hasElapsed(last?.upkeepAt ?? 0, period, now);
  const { at = 0, tookMs = 0, stamp } = checkout?.inspection ?? {};
  const mayHaveChanged = stamp !== checkout?.stamp || activeAt > at || hasElapsed(at, period, now);
  const root = mayHaveChanged && hasElapsed(at, GIT_REST * tookMs, now) ? checkout?.root : undefined;
  return upkeep || root !== undefined ? { upkeep, isIdle, checkout: root } : undefined;
}
