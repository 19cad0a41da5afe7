export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;

// Intl would cost a statusline a fifth of its time.
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** The two largest units: "1d 6h", "2h 5m", "12m". */
export function formatDuration(ms: number): string {
  const minutes = Math.floor(Math.max(0, ms) / MINUTE);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  return hours > 0 ? `${hours}h ${minutes % 60}m` : `${minutes}m`;
}

/** The largest unit alone: "3d", "2h", "12m". */
export function formatAge(ms: number): string {
  return formatDuration(ms).split(" ")[0] ?? "";
}

/** Local time of day: "23:59". */
export function formatTime(at: number): string {
  const date = new Date(at);
  return `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

/** Local date: "Oct 9". */
export function formatDate(at: number): string {
  const date = new Date(at);
  return `${MONTHS[date.getMonth()]} ${date.getDate()}`;
}

/** Local date: "2027-01-31". */
export function dayOf(at: number): string {
  const date = new Date(at);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

export function formatWeekday(at: number): string {
  return WEEKDAYS[new Date(at).getDay()] ?? "";
}

/** "23:59" today and "Oct 9 23:59" on any other day. */
export function formatClock(at: number, now: number): string {
  return formatDate(at) === formatDate(now) ? formatTime(at) : `${formatDate(at)} ${formatTime(at)}`;
}

/** "Oct 9 23:59 (in 1d 6h)". */
export function formatUpcoming(at: number, now: number): string {
  return `${formatClock(at, now)} (in ${formatDuration(at - now)})`;
}

/** UTC to the second, for JSON. */
export function isoSeconds(at: number): string {
  return `${new Date(at).toISOString().slice(0, 19)}Z`;
}

/** Whether `period` has passed since `last`. A time in the future means that the clock was set back, so it has. */
export function hasElapsed(last: number, period: number, now: number): boolean {
  return now - last >= period || isAhead(last, now);
}

/** Whether something that has happened is dated in the future, so that the clock has been set back since. */
export function isAhead(at: number, now: number): boolean {
  return at > now + MINUTE;
}

/** Local midnight, `daysLater` days on, plus `minutes` on the clock. It goes by the calendar, as a day may not have 24 hours. */
export function localTime(at: number, daysLater: number, minutes = 0): number {
  const date = new Date(at);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater, 0, minutes).getTime();
}

export function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}

/**
 * The time before which records may be deleted, given the time of each. Only days that have a record are counted, so a
 * clock that jumps a year ahead costs one day, and so does a long holiday.
 */
export function retentionCutoff(times: number[], daysKept: number, now: number): number {
  const days = new Set(times.filter((at) => at <= now).map((at) => Math.floor(at / DAY)));
  const oldestKept = [...days].sort((one, other) => other - one)[daysKept];
  return oldestKept === undefined ? -Infinity : oldestKept * DAY;
}
