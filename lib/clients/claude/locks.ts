// Claude Code 2.1.358 guards a profile with four locks. Each is a folder made with mkdir, which its holder touches
// every few seconds. This is proper-lockfile's protocol, but that package takes 7 ms to load, half of a switch.
import { mkdirSync, rmdirSync, type Stats, statSync, utimesSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { makePrivateFolder, unlessMissing } from "../../core/files.ts";
import { onSignals, STOP_SIGNALS } from "../../core/subprocess.ts";
import { isAhead } from "../../core/time.ts";
import { globalConfigPath, type Profile, twinOf } from "./profile.ts";

type Lock = { path: string; staleAfterMs: number };

// No client makes a folder that its owner cannot write to, so this mode marks a lock as overkit's in the same system
// call that takes it. Its processes take these locks one at a time: a marked lock that is in the way has no holder.
const OWN_MODE = 0o500;

/**
 * Takes every lock of every profile, or none of them. Call it only while holding the logins mutex.
 * A signal that would end the process takes effect once the locks are released.
 */
export function tryClientLocks(ctx: Context, profiles: Profile[]): Disposable | undefined {
  using stack = new DisposableStack();
  let postponed: NodeJS.Signals | undefined;
  stack.defer(() => {
    if (postponed) process.kill(ctx.pid, postponed);
  });
  stack.use(onSignals(STOP_SIGNALS, (signal) => (postponed = signal)));
  const held: Lock[] = [];
  for (const profile of profiles) {
    makePrivateFolder(profile.dir);
    const twin = twinOf(ctx, profile);
    for (const lock of [...locksOf(profile), ...(twin ? [configLock(twin)] : [])]) {
      if (!tryLock(lock, ctx.now())) return undefined;
      held.push(lock);
      stack.defer(() => remove(lock));
    }
  }
  const touch = (lock: Lock): void => unlessMissing(() => utimesSync(lock.path, new Date(), new Date()));
  stack.use(setInterval(() => held.forEach(touch), 3000));
  return stack.move();
}

/** Removes what a killed overkit process left, which would block the client for a minute. Needs the logins mutex. */
export function clearAbandonedLocks(profile: Profile): void {
  for (const lock of locksOf(profile)) {
    const stats = statSync(lock.path, { throwIfNoEntry: false });
    if (stats && isOwn(stats.mode)) remove(lock);
  }
}

/** Whether a client is renewing the profile's login just now. */
export function isRenewing(profile: Profile, now: number): boolean {
  const refreshLocks = locksOf(profile).slice(0, 2);
  return refreshLocks.some((lock) => isHeldByClient(lock, statSync(lock.path, { throwIfNoEntry: false }), now));
}

// In the client's own order.
function locksOf(profile: Profile): Lock[] {
  return [
    { path: `${profile.dir}/.oauth_refresh.lock`, staleAfterMs: 60_000 },
    { path: `${profile.dir}.lock`, staleAfterMs: 60_000 },
    { path: `${profile.dir}/.storage-write.lock`, staleAfterMs: 15_000 },
    configLock(profile),
  ];
}

function configLock(profile: Profile): Lock {
  return { path: `${globalConfigPath(profile)}.lock`, staleAfterMs: 10_000 };
}

function tryLock(lock: Lock, now: number): boolean {
  const stats = statSync(lock.path, { throwIfNoEntry: false });
  // One that was left while the clock was ahead would never grow old, for the client either.
  if (stats && isAhead(stats.mtimeMs, now)) unlessMissing(() => utimesSync(lock.path, new Date(now), new Date(now)));
  if (isHeldByClient(lock, stats, now)) return false;
  if (stats) remove(lock);
  try {
    mkdirSync(lock.path, OWN_MODE);
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

function isHeldByClient(lock: Lock, stats: Stats | undefined, now: number): boolean {
  return stats !== undefined && !isOwn(stats.mode) && now - stats.mtimeMs < lock.staleAfterMs;
}

function isOwn(mode: number): boolean {
  return (mode & 0o777) === OWN_MODE;
}

function remove(lock: Lock): void {
  unlessMissing(() => rmdirSync(lock.path));
}
