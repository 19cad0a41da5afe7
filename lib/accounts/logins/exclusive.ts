import { clearAbandonedLocks, LockLost, suspendedRenewer, tryClientLocks } from "../../clients/claude/locks.ts";
import { credentialsPath, globalConfigPath, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { errorCode, KitError, unlessItFails } from "../../core/errors.ts";
import { removeUnfinishedWrites } from "../../core/files.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { pollFor } from "../../core/wait.ts";
import { allProfiles, readRoster } from "./roster.ts";
import { mayHaveCrashed, ruleOutCrash, saveStamp } from "./stamp.ts";

/** A refresh that the server is slow to answer holds the client's locks for this long at worst. */
export const LOCK_WAIT_MS = 75_000;

/** Takes the client's locks on more profiles. On false the caller must return nothing, and is retried. */
export type LockProfiles = (profiles: Profile[]) => boolean;

/**
 * Runs `work` while no other overkit process moves a login, and retries until it returns a value or `waitMs` is up.
 * Nothing is held between tries, so that waiting for a client blocks no one. `conclude` runs once the client's
 * locks are released, and before any other overkit process can start.
 */
export async function tryExclusively<T>(
  ctx: Context,
  waitMs: number,
  work: (lock: LockProfiles) => Promise<T | undefined>,
  conclude?: (result: T) => void,
): Promise<T | undefined> {
  let isSuspended = false;
  const attempt = async (): Promise<T | undefined> => {
    using mutex = await acquireMutex(ctx, "logins");
    if (!mutex) return undefined;
    const toClear = mayHaveCrashed(ctx) ? allProfiles(ctx, readRoster(ctx)) : [];
    using stack = new DisposableStack();
    const held = new Set<string>();
    const result = await work((profiles) => {
      const needed = profiles.filter(({ dir }) => !held.has(dir) && held.add(dir));
      if (needed.length === 0) return true;
      // If this process is killed, the missing stamp tells the next one to clear the locks that it left.
      saveStamp(ctx, undefined);
      if (stack.use(tryClientLocks(ctx, needed))) return true;
      isSuspended = suspendedRenewalError(needed) !== undefined;
      return false;
    });
    stack.dispose();
    if (result === undefined) return undefined;
    // A killed switch can leave one refresh token in two stores. Until the repair, its locks keep clients from using both.
    toClear.forEach(clearAfterCrash);
    conclude?.(result);
    return result;
  };
  try {
    let result: T | undefined;
    // Only the user can end a wait for a suspended client.
    await pollFor(async () => {
      result = await attempt();
      return result !== undefined || isSuspended || undefined;
    }, waitMs);
    return result;
  } catch (error) {
    if (!(error instanceof LockLost)) throw error;
    // The stores are as a crash would have left them. The pause has used up the wait, so that starts afresh too.
    return await tryExclusively(ctx, waitMs, work, conclude);
  }
}

/** The same for a command, which waits out a slow refresh and then fails. */
export async function exclusively<T>(ctx: Context, work: (lock: LockProfiles) => Promise<T | undefined>): Promise<T> {
  const result = await tryExclusively(ctx, LOCK_WAIT_MS, work, () => ruleOutCrash(ctx));
  if (result === undefined) throw lockTimeout(ctx);
  return result;
}

function clearAfterCrash(profile: Profile): void {
  try {
    clearAbandonedLocks(profile);
    [credentialsPath(profile), globalConfigPath(profile)].forEach(removeUnfinishedWrites);
  } catch (error) {
    // A folder that is out of reach is reported by whatever needs it.
    if (!errorCode(error)) throw error;
  }
}

/** The error for a client that was suspended in the middle of renewing one of these profiles' logins, if there is one. */
export function suspendedRenewalError(profiles: Profile[]): KitError | undefined {
  const pid = profiles.map((profile) => unlessItFails(() => suspendedRenewer(profile))).find(Boolean);
  if (!pid) return undefined;
  const message = `Claude Code (process ${pid}) is suspended in the middle of renewing a login, and holds its only copy.`;
  return new KitError(
    "ClaudeCodeLockTimeout",
    message,
    `Let it finish first: fg in its terminal, or kill -CONT ${pid}`,
  );
}

export function lockTimeout(ctx: Context): KitError {
  const suspended = suspendedRenewalError(allProfiles(ctx, readRoster(ctx)));
  if (suspended) return suspended;
  const message = "Claude Code is renewing a login and has not let go of its lock, so nothing was changed.";
  return new KitError("ClaudeCodeLockTimeout", message, "Try again in a minute.");
}
