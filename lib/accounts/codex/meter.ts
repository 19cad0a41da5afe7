// What is known of each Codex account's login and limits.
import { existsSync } from "node:fs";
import type { CodexLogin } from "../../clients/codex/app-server.ts";
import { type CodexHome, loginFile } from "../../clients/codex/homes.ts";
import { type Bucket, type CodexWindow, PLAN_BUCKET } from "../../clients/codex/limits.ts";
import type { Context } from "../../core/context.ts";
import { fileStamp } from "../../core/files.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { oneLine, type Paint, pressureStyle } from "../../core/text.ts";
import { HOUR, WEEK } from "../../core/time.ts";

export type Meter = {
  login?: CodexLogin;
  buckets: Bucket[];
  /** The server said that the plan is used up, whatever the windows show. */
  isRefused?: boolean;
  /** Readings from before this are out of date, and may be another login's. */
  since?: number;
  /** `stamp` is the login file's, as the probe left it. */
  probe?: { at: number; stamp: string; failures: number };
};

export type ShownWindow = CodexWindow & { label: string; isPlan: boolean; readAt: number };

type WeekSample = { at: number; percent: number };

const MINUTES_IN = { hour: 60, day: 1440, week: 10_080 };

// Notes go by the home, since CODEX_HOME can give the name "primary" to another.
export function readMeter(ctx: Context, account: CodexHome): Meter {
  return readNote<Meter>(ctx, "codex-meter", account.home) ?? { buckets: [] };
}

export function writeMeter(ctx: Context, account: CodexHome, meter: Meter): void {
  writeNote(ctx, "codex-meter", account.home, meter);
  const plan = meter.buckets.find(({ id }) => id === PLAN_BUCKET);
  const week = plan?.windows.find(({ minutes }) => minutes === MINUTES_IN.week);
  if (!plan || !week) return;
  const at = Math.floor(plan.readAt / HOUR) * HOUR;
  const known = readWeek(ctx, account);
  const samples = [...known.filter((one) => one.at < at).slice(-WEEK / HOUR), { at, percent: week.percent }];
  if (!Bun.deepEquals(samples, known)) writeNote(ctx, "codex-week", account.home, { samples });
}

/** The weekly window's last reading in each hour that had one, oldest first, for up to a week back. */
export function readWeek(ctx: Context, account: CodexHome): WeekSample[] {
  return readNote<{ samples: WeekSample[] }>(ctx, "codex-week", account.home)?.samples ?? [];
}

/** Keeps figures that a session saw, unless newer ones are known. */
export function recordBucket(ctx: Context, account: CodexHome, bucket: Bucket): void {
  const meter = readMeter(ctx, account);
  const known = meter.buckets.find(({ id }) => id === bucket.id);
  if (bucket.readAt <= Math.max(known?.readAt ?? 0, meter.since ?? 0)) return;
  const buckets = [...meter.buckets.filter((other) => other !== known), bucket];
  // The account has served a request since, so it was signed in, and these figures tell whether it has room.
  const login = meter.login?.state === "ok" ? meter.login : undefined;
  writeMeter(ctx, account, { ...meter, buckets, login, isRefused: undefined });
}

/** The plan's windows first, each set from short to long. One whose reset has passed is empty. */
export function shownWindows({ buckets }: Meter, now: number): ShownWindow[] {
  return buckets
    .toSorted((one, other) => Number(other.id === PLAN_BUCKET) - Number(one.id === PLAN_BUCKET))
    .flatMap(({ id, name = id, windows, readAt }) =>
      windows
        .toSorted((one, other) => (one.minutes ?? 0) - (other.minutes ?? 0))
        .map((window) => ({
          ...window,
          ...((window.resetsAt ?? Infinity) <= now && { percent: 0, resetsAt: undefined }),
          label: id === PLAN_BUCKET ? lengthLabel(window.minutes) : `${oneLine(name)} ${lengthLabel(window.minutes)}`,
          isPlan: id === PLAN_BUCKET,
          readAt,
        })),
    );
}

export function isCapped(meter: Meter, now: number): boolean {
  const plan = shownWindows(meter, now).filter(({ isPlan }) => isPlan);
  const stillRefused = meter.isRefused === true && plan.every(({ resetsAt }) => resetsAt !== undefined);
  return stillRefused || plan.some(({ percent }) => percent >= 100);
}

/** By Codex's last word on it, unless the login file has changed since. */
export function isSignedIn(account: CodexHome, { login, probe }: Meter): boolean {
  const path = loginFile(account);
  return login && probe?.stamp === fileStamp(path) ? login.state === "ok" : existsSync(path);
}

/** Rounded down, so that 100% means that the limit has been reached. */
export function percentText(paint: Paint, percent: number): string {
  return paint(pressureStyle(percent), `${Math.floor(percent)}%`);
}

function lengthLabel(minutes: number | undefined): string {
  if (!minutes) return "usage";
  if (minutes === MINUTES_IN.week) return "week";
  if (minutes % MINUTES_IN.day === 0) return `${minutes / MINUTES_IN.day}d`;
  return minutes % MINUTES_IN.hour === 0 ? `${minutes / MINUTES_IN.hour}h` : `${minutes}m`;
}
