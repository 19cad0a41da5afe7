// Splits a meter's rises between the calls that were logged here and use from elsewhere, such as claude.ai.
// Meters show whole points and name no cause, so this rests on one learned figure: points for a unit of weight.

import type { Rise } from "../../accounts/usage/readings.ts";
import { sum, sumBy } from "../../core/sum.ts";
import { MINUTE } from "../../core/time.ts";

export type Weighed = { at: number; weight: number; model: string };

/** `points` has an entry for each call, and with `elsewhere` they add up to what the meter rose by. */
export type Split<Call> = { points: Map<Call, number>; elsewhere: number };

/** Neighbouring rises with the calls of their time. In an idle stretch, no call was logged near them. */
type Stretch<Call> = { points: number; calls: Call[]; weight: number; isIdle: boolean };

// Rounding can be a whole point, so fewer points than this say little about the rate.
const STRETCH_POINTS = 4;
// How far calls may outweigh the usual rate before the rest is put down to use from elsewhere.
const TOLERANCE = 1.25;
const FEWEST_STRETCHES = 2;
const NEARLY_ALL = 0.9;

/** A reply is logged when it ends, and its reading can arrive before or after that. */
export const READING_LAG = 2 * MINUTE;

/** Points for a unit of weight, or nothing with too few readings. Both lists are oldest first. */
export function learnRate(rises: Rise[], calls: Weighed[]): number | undefined {
  return rateOf(stretchesOf(rises, calls).slice(0, -1));
}

/**
 * What to multiply a model's weights by, where the meter shows that its price is a poor guide. That takes stretches
 * in which it ran nearly alone.
 */
export function learnCorrections(rises: Rise[], calls: Weighed[]): Map<string, number> {
  const stretches = stretchesOf(rises, calls).slice(0, -1);
  const usual = rateOf(stretches);
  const corrections = new Map<string, number>();
  for (const model of new Set(calls.map((call) => call.model))) {
    const ownWeight = (some: Weighed[]): number => sum(some.map((call) => (call.model === model ? call.weight : 0)));
    const alone = stretches.filter((stretch) => ownWeight(stretch.calls) > NEARLY_ALL * stretch.weight);
    const factor = usual && (rateOf(alone) ?? usual) / usual;
    if (factor && Math.max(factor, 1 / factor) > TOLERANCE) corrections.set(model, factor);
  }
  return corrections;
}

function rateOf(stretches: Stretch<Weighed>[]): number | undefined {
  const busy = stretches
    .filter(({ weight }) => weight > 0)
    .sort((one, other) => one.points / one.weight - other.points / other.weight);
  if (busy.length < FEWEST_STRETCHES) return undefined;
  // Use from elsewhere raises the rate of a few stretches, so the median by weight is that of logged work alone.
  let below = sumBy(busy, "weight") / 2;
  const median = busy.find(({ weight }) => {
    below -= weight;
    return below <= 0;
  }) as Stretch<Weighed>;
  const explained = busy.filter((stretch) => isExplained(stretch, median.points / median.weight));
  return sumBy(explained, "points") / sumBy(explained, "weight");
}

/** Without a rate, only rises with no call near them count as use from elsewhere. */
export function splitRises<Call extends Weighed>(rises: Rise[], calls: Call[], rate?: number): Split<Call> {
  const stretches = stretchesOf(rises, calls);
  const all = sumBy(stretches, "points");
  const weight = sumBy(stretches, "weight");
  const idle = sum(stretches.map(({ points, isIdle }) => (isIdle ? points : 0)));
  const usual = rate ?? (weight > 0 ? (all - idle) / weight : 0);
  const unexplained = stretches.filter((stretch) => !stretch.isIdle && !isExplained(stretch, usual));
  const excess = sumBy(unexplained, "points") - usual * sumBy(unexplained, "weight");
  // A reading that came just before its call leaves an excess in one stretch and a shortfall in a later one.
  const elsewhere = weight > 0 ? idle + Math.max(0, Math.min(excess, all - idle - usual * weight + 1)) : all;

  const points = new Map<Call, number>();
  for (const stretch of stretches) {
    const expected = usual * stretch.weight;
    // Where the meter rose by less or a little more than expected, it is right to within its rounding.
    const least = isExplained(stretch, usual) ? stretch.points - 1 : 0;
    const own = Math.min(stretch.points + 1, Math.max(least, expected));
    for (const call of stretch.calls) points.set(call, (own * call.weight) / stretch.weight || 0);
  }
  const scale = (all - elsewhere) / sum([...points.values()]) || 0;
  for (const [call, part] of points) points.set(call, part * scale);
  return { points, elsewhere };
}

function isExplained({ points, weight }: Stretch<Weighed>, rate: number): boolean {
  return points <= TOLERANCE * rate * weight + 1;
}

/** The last one holds the calls since the last rise. */
function stretchesOf<Call extends Weighed>(rises: Rise[], calls: Call[]): Stretch<Call>[] {
  const stretches: Stretch<Call>[] = [];
  let next = 0;
  for (const { at, points } of rises) {
    const first = next;
    while ((calls[next]?.at ?? Infinity) <= at) next++;
    const nearest = Math.min(at - (calls[next - 1]?.at ?? -Infinity), (calls[next]?.at ?? Infinity) - at);
    // What a meter showed before the first logged call cannot be from that call.
    const isIdle = first === next && (nearest > READING_LAG || (next === 0 && points >= STRETCH_POINTS));
    const open = stretches.at(-1);
    const isJoined = open && open.isIdle === isIdle && open.points < STRETCH_POINTS && points < STRETCH_POINTS;
    if (!isJoined) stretches.push({ points: 0, calls: [], weight: 0, isIdle });
    const stretch = stretches.at(-1) as Stretch<Call>;
    stretch.points += points;
    stretch.calls = stretch.calls.concat(calls.slice(first, next));
  }
  stretches.push({ points: 0, calls: calls.slice(next), weight: 0, isIdle: false });
  return stretches.map((stretch) => ({ ...stretch, weight: sumBy(stretch.calls, "weight") }));
}
