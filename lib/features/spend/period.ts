// The user's local days.
import { KitError } from "../../core/errors.ts";
import { dayOf, localTime } from "../../core/time.ts";

/** The midnight that starts the last `days` days, of which today is one. */
export function startOfLastDays(days: number, now: number): number {
  return localTime(now, 1 - days);
}

export function parseSince(text: string, now: number): number {
  const typed = text.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  const at = new Date(`${typed}T00:00`).getTime();
  if (dayOf(at) === typed && at >= 0 && at <= now) return at;
  throw new KitError("UsageError", `--since takes a date up to today, such as ${dayOf(now)}, not "${text}".`);
}

export function daysBetween(first: number, last: number): string[] {
  const days: string[] = [];
  for (let at = localTime(first, 0); at <= last; at = localTime(at, 1)) days.push(dayOf(at));
  return days;
}
