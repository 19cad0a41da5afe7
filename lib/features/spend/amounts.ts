// Money and token counts as people read them. Intl would cost a statusline a fifth of its time.

/** "$1,812.40" */
export function formatUsd(usd: number): string {
  return `$${usd.toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ",")}`;
}

/** "812", "1.8k", "46M", "1.2B" */
export function formatCount(count: number): string {
  let [value, unit] = [count, 0];
  for (; value >= 999.5 && unit < 4; unit++) value /= 1000;
  return value.toFixed(unit > 0 && value < 9.95 ? 1 : 0) + ["", "k", "M", "B", "T"][unit];
}

/** "$4.20", "$812", "$1.8k" */
export function formatShortUsd(usd: number): string {
  return usd < 9.995 ? formatUsd(usd) : `$${formatCount(usd)}`;
}

export function formatMultiple(multiple: number): string {
  return `${multiple.toFixed(1)}×`;
}
