// A tick is one run of `overkit tick`. Sessions start one when the scheduler has not, or there is no scheduler.
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readSetting, switchSetting } from "../../core/settings.ts";
import { startInBackground } from "../../core/subprocess.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";
import { cleanEnvironment } from "./environment.ts";

export const TICK_ENABLED = switchSetting({
  key: "tick.enabled",
  description: "Run background tasks, from the system's scheduler or from session activity",
  default: true,
});

export const KEEPALIVE = switchSetting({
  key: "logins.keepalive",
  description: "Have Claude Code check every login every 2 hours, and renew it when due",
  default: true,
});

export const LOGIN_WARNINGS = switchSetting({
  key: "logins.warnings",
  description: "Notify once a day of a login that is dead or ends within 3 days",
  default: true,
});

type LastTick = { at: number; scheduledAt?: number };

const OVERDUE_AFTER = 2 * MINUTE;

export function readLastTick(ctx: Context): LastTick | undefined {
  return readNote(ctx, "tick", "pulse");
}

export function recordTick(ctx: Context, isScheduled = false): void {
  const at = ctx.now();
  const tick: LastTick = { at, scheduledAt: isScheduled ? at : readLastTick(ctx)?.scheduledAt };
  writeNote(ctx, "tick", "pulse", tick);
}

export default async function tickIfOverdue(ctx: Context): Promise<undefined> {
  const last = readLastTick(ctx);
  if (last && !hasElapsed(last.at, OVERDUE_AFTER, ctx.now())) return;
  recordTick(ctx);
  // The first hook only starts the clock, so that a new scheduler entry has time to run.
  if (last) startTick(ctx);
}

/** Starts a tick in the background, without the calling session's profile and keys. Named tasks run at once. */
export function startTick(ctx: Context, tasks: string[] = []): void {
  if (readSetting(ctx, TICK_ENABLED))
    startInBackground(ctx, "overkit", ["tick", ...tasks], { env: cleanEnvironment(ctx) });
}
