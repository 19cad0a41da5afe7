// Plays a history of work against a set of plans, to show what one plan fewer or more would have changed.
import { HOUR, WEEK } from "../../core/time.ts";
import { SLOT } from "./ledger.ts";

/** The sizes of a plan's limits, and the time of any one of its weekly resets. */
export type Seat = { week: number; fiveHour: number; resetsAt: number };

/** The work that was wanted in each slot from `start` on, in the unit of the seats' sizes. */
export type Demand = { start: number; amounts: number[] };

/** Hours in which some work found no room, and that work's share of all of it. */
export type Outcome = { blockedHours: number; blockedPercent: number };

// Less than this is rounding, in the meters or in the sums.
const NEGLIGIBLE = 1e-6;

/** Work goes to the plan that resets first. Slots before `countedFrom` only fill the meters. */
export function replay(seats: Seat[], { start, amounts }: Demand, countedFrom: number): Outcome {
  const meters = seats.map((seat) => {
    const weekEnds = seat.resetsAt + WEEK * (Math.floor((start - seat.resetsAt) / WEEK) + 1);
    return { seat, weekEnds, weekLeft: seat.week, windowEnds: 0, windowLeft: 0 };
  });
  let [wanted, blocked, blockedSlots] = [0, 0, 0];
  for (const [index, amount] of amounts.entries()) {
    if (amount === 0) continue;
    const at = start + index * SLOT;
    for (const meter of meters) {
      for (; meter.weekEnds <= at; meter.weekEnds += WEEK) meter.weekLeft = meter.seat.week;
    }
    let left = amount;
    for (const meter of meters.sort((one, other) => one.weekEnds - other.weekEnds)) {
      if (left <= NEGLIGIBLE || meter.weekLeft <= 0) continue;
      if (at >= meter.windowEnds) [meter.windowEnds, meter.windowLeft] = [at + 5 * HOUR, meter.seat.fiveHour];
      const served = Math.min(left, meter.weekLeft, meter.windowLeft);
      meter.weekLeft -= served;
      meter.windowLeft -= served;
      left -= served;
    }
    if (at < countedFrom) continue;
    wanted += amount;
    if (left <= NEGLIGIBLE) continue;
    blocked += left;
    blockedSlots++;
  }
  return { blockedHours: (blockedSlots * SLOT) / HOUR, blockedPercent: wanted > 0 ? (100 * blocked) / wanted : 0 };
}
