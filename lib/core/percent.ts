/**
 * Whether a figure can be the share of a limit that is used. The request that fills a window may overshoot it a little,
 * but a figure far past 100 is some other number, such as a Unix time.
 */
export function isPossiblePercent(percent: number): boolean {
  return percent >= 0 && percent <= 120;
}
