// A render waits on nothing slow. It starts a background process when work is due, and reads what that has cached.

import { allProfiles, type Roster } from "../../accounts/logins/roster.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import type { Profile } from "../../clients/claude/profile.ts";
import { liveSessions } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { formatDate, formatTime, formatWeekday, hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import type { Checkout } from "./checkout.ts";

/** When a render last started the refresh, and when it last asked it for the upkeep of accounts and extras. */
export type LastRefresh = { at: number; upkeepAt: number };

export type DueWork = { upkeep: boolean; isIdle: boolean; checkout?: string };

const IDLE_AFTER = 15 * MINUTE;
const SHORTEST_GAP = 3 * SECOND;
// Git gets at most a twentieth of the time.
const GIT_REST = 20;

/** What a render should start the refresh for, if anything. `activeAt` is the session's last prompt or reply. */
export function dueWork(
  last: LastRefresh | undefined,
  { checkout, activeAt, now }: { checkout?: Checkout; activeAt: number; now: number },
): DueWork | undefined {
  if (last && !hasElapsed(last.at, SHORTEST_GAP, now)) return undefined;
  const isIdle = now - activeAt >= IDLE_AFTER;
  const period = isIdle ? 5 * MINUTE : MINUTE;
  const upkeep = hasElapsed(last?.upkeepAt ?? 0, period, now);
  const { at = 0, tookMs = 0, stamp } = checkout?.inspection ?? {};
  const mayHaveChanged = stamp !== checkout?.stamp || activeAt > at || hasElapsed(at, period, now);
  const root = mayHaveChanged && hasElapsed(at, GIT_REST * tookMs, now) ? checkout?.root : undefined;
  return upkeep || root !== undefined ? { upkeep, isIdle, checkout: root } : undefined;
}

export const LAUNCH_MUTEX = "statusline-launch";

/** Starts the background refresh, unless another render has done so since `seen` was read. */
export async function launchRefresh(ctx: Context, work: DueWork, seen: LastRefresh | undefined): Promise<void> {
  using turn = await acquireMutex(ctx, LAUNCH_MUTEX);
  if (!turn || readNote<LastRefresh>(ctx, "statusline", "launch")?.at !== seen?.at) return;
  const at = ctx.now();
  writeNote(ctx, "statusline", "launch", { at, upkeepAt: work.upkeep ? at : seen?.upkeepAt });
  startWorker(ctx, "statusline", "statusline", [work]);
}

/** Facts that are too slow for a render to work out. */
export type RenderCache = {
  /** The profiles that had a session, so that a render need not look in every home. */
  profilesInUse: Profile[];
  /** Each weekly reset in local time. Loading the time zone would cost a render over a millisecond. */
  clocks: Record<number, string>;
};

export function readRenderCache(ctx: Context): RenderCache | undefined {
  return readNote<RenderCache>(ctx, "statusline", "surroundings");
}

export function writeRenderCache(ctx: Context, roster: Roster): void {
  const profilesInUse = allProfiles(ctx, roster).filter((profile) => liveSessions(profile).length > 0);
  const weeks = withUsage(ctx, roster.accounts).flatMap(({ usage }) => usage.windows);
  const resets = weeks.flatMap(({ kind, resetsAt }) => (kind === "weekly" && resetsAt) || []);
  const clocks = Object.fromEntries(resets.map((at) => [at, localClock(at)]));
  writeNote(ctx, "statusline", "surroundings", { profilesInUse, clocks });
}

/** "Thu Oct 9 23:59", to the nearest minute: the server's resets fall a moment before or after the hour. */
export function localClock(at: number): string {
  const minute = Math.round(at / 60_000) * 60_000;
  return `${formatWeekday(minute)} ${formatDate(minute)} ${formatTime(minute)}`;
}
