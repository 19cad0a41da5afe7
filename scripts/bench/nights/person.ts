// A made-up person's demand for quota, in steps of five minutes from a Monday at midnight.

export const STEPS_AN_HOUR = 12;
export const STEPS_A_DAY = 24 * STEPS_AN_HOUR;
export const STEPS_A_WEEK = 7 * STEPS_A_DAY;

/** When the working day starts, and how much work a day has against the others, by the number of the day. */
export type Routine = { startHour(day: number): number; level(day: number): number };

/** Numbers in [0, 1) that depend on the seed alone. */
export function randomFrom(seed: number): () => number {
  let drawn = 0;
  return () => Number(Bun.hash.xxHash64(String(drawn++), BigInt(seed)) >> 11n) / 2 ** 53;
}

/**
 * Weekdays of about ten hours, and four hours on two weekend days in five. The size of a day is log-normal, and so are
 * the bursts within it. Before `routine.level` is applied, the weeks average `perWeek`.
 */
export function drawDemand(random: () => number, routine: Routine, weeks: number, perWeek: number): Float64Array {
  const gaussian = (): number => Math.cos(2 * Math.PI * random()) * Math.sqrt(-2 * Math.log1p(-random()));
  const steps = new Float64Array(weeks * STEPS_A_WEEK);
  for (let day = 0; day < weeks * 7; day++) {
    const { chance, hours, size } =
      day % 7 < 5 ? { chance: 1, hours: 10, size: 1 } : { chance: 0.4, hours: 4, size: 0.6 };
    if (random() >= chance) continue;
    const today = size * Math.exp(gaussian() / 2);
    const first = day * STEPS_A_DAY + Math.round((routine.startHour(day) + gaussian()) * STEPS_AN_HOUR);
    const length = (hours + 1.5 * gaussian()) * STEPS_AN_HOUR;
    let burst = 0;
    for (let step = first; step < first + length; step++) {
      burst = 0.9 * burst + 0.3 * gaussian();
      steps[step] = today * Math.exp(burst);
    }
  }
  const scale = (weeks * perWeek) / steps.reduce((sum, amount) => sum + amount);
  return steps.map((amount, step) => amount * scale * routine.level(Math.floor(step / STEPS_A_DAY)));
}
