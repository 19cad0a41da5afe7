// Claude Code 2.1.358 guards a profile with four locks. Each is a folder made with mkdir, which its holder touches
// every few seconds. This is proper-lockfile's protocol, but that package takes 7 ms to load, half of a switch.

import { mkdirSync, readlinkSync, rmdirSync, type Stats, statSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { makePrivateFolder, readText, unlessMissing } from "../../core/files.ts";
import { maybeText, parseJson } from "../../core/json.ts";
import { onSignals, STOP_SIGNALS } from "../../core/subprocess.ts";
import { isAhead, MINUTE } from "../../core/time.ts";
import { isRunning, isStopped } from "../../os/processes.ts";
import { globalConfigPath, type Profile, twinOf } from "./profile.ts";
import { liveSessions } from "./sessions.ts";

/** `ownerFile` is where the client that holds the lock names itself. */
type Lock = { path: string; staleAfterMs: number; profile: Profile; ownerFile?: string };

const Owner = v.object({ pid: v.number(), procStart: maybeText, pidSpace: maybeText });

// A holder that cannot be looked at, such as one in a container, may have been paused for ten minutes or so.
const UNSEEN_HOLDER_MS = 15 * MINUTE;

/** The locks that this process has taken and not released. */
const taken = new Set<Lock>();

/** A client took over a lock while this process was paused, so what was read under it is out of date. */
export class LockLost extends Error {}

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
  for (const profile of profiles) {
    makePrivateFolder(profile.dir);
    const twin = twinOf(ctx, profile);
    for (const lock of [...locksOf(profile), ...(twin ? [configLock(twin)] : [])]) {
      if (!tryLock(lock, ctx.now())) return undefined;
      taken.add(lock);
      stack.defer(() => {
        taken.delete(lock);
        removeIfOwn(lock);
      });
    }
  }
  const touch = (lock: Lock): void => unlessMissing(() => utimesSync(lock.path, new Date(), new Date()));
  stack.use(setInterval(() => [...taken].filter(isOwn).forEach(touch), 3000));
  return stack.move();
}

/** Call it as the last thing before a login or its config is replaced. */
export function requireOwnLocks(): void {
  for (const lock of taken) if (!isOwn(lock)) throw new LockLost(`Claude Code has taken over ${lock.path}.`);
}

/** Removes what a killed overkit process left, which would block the client for a minute. Needs the logins mutex. */
export function clearAbandonedLocks(profile: Profile): void {
  locksOf(profile).forEach(removeIfOwn);
}

/** Whether a client is renewing the profile's login just now. */
export function isRenewing(profile: Profile, now: number): boolean {
  const refreshLocks = locksOf(profile).slice(0, 2);
  return refreshLocks.some((lock) => isHeldByClient(lock, statSync(lock.path, { throwIfNoEntry: false }), now));
}

/** The id of a client that was suspended, as by Ctrl+Z, in the middle of renewing the profile's login. */
export function suspendedRenewer(profile: Profile): number | undefined {
  const owner = parseJson(Owner, readText(ownerFileOf(profile)));
  return owner && isVisible(owner) && isRunning(owner.pid, owner.procStart) && isStopped(owner.pid)
    ? owner.pid
    : undefined;
}

function ownerFileOf(profile: Profile): string {
  return `${profile.dir}/.oauth_refresh.lock.owner`;
}

// In the client's own order.
function locksOf(profile: Profile): Lock[] {
  const refresh = { staleAfterMs: 60_000, profile, ownerFile: ownerFileOf(profile) };
  return [
    { path: `${profile.dir}/.oauth_refresh.lock`, ...refresh },
    { path: `${profile.dir}.lock`, ...refresh },
    { path: `${profile.dir}/.storage-write.lock`, staleAfterMs: 15_000, profile },
    configLock(profile),
  ];
}

function configLock(profile: Profile): Lock {
  return { path: `${globalConfigPath(profile)}.lock`, staleAfterMs: 10_000, profile };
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
  if (!stats || hasOwnMode(stats)) return false;
  const age = now - stats.mtimeMs;
  if (age < lock.staleAfterMs) return true;
  // A paused client touches no lock, and carries on later as if it still held it.
  const owner = lock.ownerFile && parseJson(Owner, readText(lock.ownerFile));
  if (owner && isVisible(owner)) return isRunning(owner.pid, owner.procStart);
  return age < UNSEEN_HOLDER_MS && (Boolean(owner) || liveSessions(lock.profile).some(({ pid }) => isStopped(pid)));
}

// On Linux, `pidSpace` is the host name, "#" and the owner's process namespace.
function isVisible({ pidSpace }: v.InferOutput<typeof Owner>): boolean {
  const namespace = unlessMissing(() => readlinkSync("/proc/self/ns/pid"));
  return !pidSpace || !namespace || pidSpace === `${hostname()}#${namespace}`;
}

function hasOwnMode(stats: Stats | undefined): boolean {
  return stats !== undefined && (stats.mode & 0o777) === OWN_MODE;
}

function isOwn(lock: Lock): boolean {
  return hasOwnMode(statSync(lock.path, { throwIfNoEntry: false }));
}

function removeIfOwn(lock: Lock): void {
  if (isOwn(lock)) remove(lock);
}

function remove(lock: Lock): void {
  unlessMissing(() => rmdirSync(lock.path));
}
