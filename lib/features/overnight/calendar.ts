// Times of day and dates as people write them, and the night window in local time.
import { DAY, dayOf, HOUR, localTime, MINUTE, twoDigits } from "../../core/time.ts";

/** In minutes after midnight. The end is left out, and equal times mean the whole day. */
type NightWindow = { start: number; end: number };

export type Opening = { opensAt: number; closesAt: number };

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const MINUTES_A_DAY = DAY / MINUTE;
export const READY_AFTER = 2 * HOUR;

/** Minutes after midnight, from "1:00", "01:00", "1am", "1.30 p.m.", "noon" and the like. */
export function parseTimeOfDay(typed: string): number | undefined {
  const text = typed.trim().toLowerCase();
  if (text === "midnight" || text === "noon") return text === "noon" ? 12 * 60 : 0;
  const match = /^(\d\d?)(?:[:.h]([0-5]\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?$/.exec(text);
  if (!match) return undefined;
  const [hours, minutes, half] = [Number(match[1]), Number(match[2] ?? 0), match[3]];
  if (half) return hours >= 1 && hours <= 12 ? ((hours % 12) + (half === "p" ? 12 : 0)) * 60 + minutes : undefined;
  return hours * 60 + minutes <= MINUTES_A_DAY ? (hours * 60 + minutes) % MINUTES_A_DAY : undefined;
}

export function formatTimeOfDay(minutes: number): string {
  return `${twoDigits(Math.floor(minutes / 60) % 24)}:${twoDigits(minutes % 60)}`;
}

export function formatWindow({ start, end }: NightWindow): string {
  return [start, end].map(formatTimeOfDay).join("–");
}

/** The date meant by "2027-01-31", "today", "tomorrow", "friday" or "3d". */
export function parseDay(typed: string, now: number): string | undefined {
  const text = typed.trim().toLowerCase();
  const [, year, month, day] = (/^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text) ?? []).map(Number);
  if (year && month && day) {
    const date = new Date(year, month - 1, day, 12);
    return date.getMonth() === month - 1 && date.getDate() === day ? dayOf(date.getTime()) : undefined;
  }
  const days = daysAhead(text, new Date(now).getDay());
  return days === undefined ? undefined : dayOf(localTime(now, days, 12 * 60));
}

/** The days in "night", "day", "3d", "week", "2 weeks" and the like. */
export function parsePeriod(typed: string): number | undefined {
  const [, count = "1", unit] =
    /^(\d{1,3})? ?(d|days?|daily|night(?:s|ly)?|w|week(?:s|ly)?)$/i.exec(typed.trim()) ?? [];
  return unit ? Number(count) * (/^w/i.test(unit) ? 7 : 1) : undefined;
}

/** The window that is open now, or else the one that closed last. */
export function latestOpening(window: NightWindow, now: number): Opening {
  const today = openingOn(window, now, 0);
  return today.opensAt <= now ? today : openingOn(window, now, -1);
}

export function nextOpening(window: NightWindow, now: number): Opening {
  const today = openingOn(window, now, 0);
  return today.opensAt > now ? today : openingOn(window, now, 1);
}

/** When no 5-hour window that a job has used may still be running. Nothing for a window that is open all day. */
export function readyBy(window: NightWindow & { readyBy?: number }, now: number): number | undefined {
  if (window.start === window.end) return undefined;
  const latest = latestOpening(window, now);
  if (window.readyBy === undefined) return latest.closesAt + READY_AFTER;
  const sameDay = localTime(latest.opensAt, 0, window.readyBy);
  return sameDay > latest.opensAt ? sameDay : localTime(latest.opensAt, 1, window.readyBy);
}

function openingOn({ start, end }: NightWindow, now: number, days: number): Opening {
  const length = end > start ? end - start : end - start + MINUTES_A_DAY;
  const opensAt = localTime(now, days, start);
  const closesAt = localTime(now, days, start + length);
  // When the clocks go forward, a short window can lie wholly in the hour that is skipped.
  return { opensAt, closesAt: closesAt > opensAt ? closesAt : opensAt + length * MINUTE };
}

function daysAhead(text: string, today: number): number | undefined {
  if (text === "today" || text === "tomorrow") return text === "today" ? 0 : 1;
  const weekday = WEEKDAYS.findIndex((name) => text.length >= 3 && name.startsWith(text));
  if (weekday >= 0) return ((weekday - today + 6) % 7) + 1;
  const count = /^\+?(\d{1,3}) ?d(ays?)?$/.exec(text)?.[1];
  return count === undefined ? undefined : Number(count);
}
