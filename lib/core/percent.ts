/**
 * Whether a figure can be the share of a limit that is used. The request that fills a window may overshoot it a little,
 * but a figure far past 100 is some other number, such as a Unix time.
 */
export function isPossiblePercent(percent: number): boolean {
  return percent >= 0 && percent <= 120;
}

/** A share of a limit, rounded down so that "100%" means that the limit has been reached. */
export function formatPercent(percent: number): string {
  // The small addition keeps a product such as 0.29 * 100, which is just under 29, from losing a point.
  return `${Math.min(100, Math.floor(percent + 1e-9))}%`;
}
