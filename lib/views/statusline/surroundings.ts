// Slow facts that the background refresh works out ahead of the renders.
import { allProfiles, type Roster } from "../../accounts/logins/roster.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import type { Profile } from "../../clients/claude/profile.ts";
import { liveSessions } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { formatDate, formatTime, formatWeekday } from "../../core/time.ts";
import { notedLatest } from "../../features/update/status.ts";

export type Surroundings = {
  /** The profiles that had a session, which spares a render a look into every home. */
  profilesInUse: Profile[];
  /** Each weekly reset in local time. Loading the time zone would cost a render over a millisecond. */
  clocks: Record<number, string>;
  /** The version that the last check for an update found. Here it costs a render no read of its own. */
  latestVersion?: string;
};

export function readSurroundings(ctx: Context): Surroundings | undefined {
  return readNote<Surroundings>(ctx, "statusline", "surroundings");
}

export function writeSurroundings(ctx: Context, roster: Roster): void {
  const profilesInUse = allProfiles(ctx, roster).filter((profile) => liveSessions(profile).length > 0);
  const weeks = withUsage(ctx, roster.accounts).flatMap(({ usage }) => usage.windows);
  const resets = weeks.flatMap(({ kind, resetsAt }) => (kind === "weekly" && resetsAt) || []);
  const clocks = Object.fromEntries(resets.map((at) => [at, localClock(at)]));
  writeNote(ctx, "statusline", "surroundings", { profilesInUse, clocks, latestVersion: notedLatest(ctx) });
}

/** "Thu Oct 9 23:59", to the nearest minute: the server's resets fall a moment before or after the hour. */
export function localClock(at: number): string {
  const minute = Math.round(at / 60_000) * 60_000;
  return `${formatWeekday(minute)} ${formatDate(minute)} ${formatTime(minute)}`;
}
