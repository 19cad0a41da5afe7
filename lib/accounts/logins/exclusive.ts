import { clearAbandonedLocks, tryClientLocks } from "../../clients/claude/locks.ts";
import { credentialsPath, globalConfigPath, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { errorCode, KitError } from "../../core/errors.ts";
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
  return await pollFor(async () => {
    using mutex = await acquireMutex(ctx, "logins");
    if (!mutex) return undefined;
    // This comes before any lock is taken, because our own locks look the same as those of a process that died.
    if (mayHaveCrashed(ctx)) allProfiles(ctx, readRoster(ctx)).forEach(clearAfterCrash);
    using stack = new DisposableStack();
    const held = new Set<string>();
    const result = await work((profiles) => {
      const needed = profiles.filter(({ dir }) => !held.has(dir) && held.add(dir));
      if (needed.length === 0) return true;
      // If this process is killed, the missing stamp tells the next one to clear the locks that it left.
      saveStamp(ctx, undefined);
      return stack.use(tryClientLocks(ctx, needed)) !== undefined;
    });
    stack.dispose();
    if (result !== undefined) conclude?.(result);
    return result;
  }, waitMs);
}

/** The same for a command, which waits out a slow refresh and then fails. */
export async function exclusively<T>(ctx: Context, work: (lock: LockProfiles) => Promise<T | undefined>): Promise<T> {
  const result = await tryExclusively(ctx, LOCK_WAIT_MS, work, () => ruleOutCrash(ctx));
  if (result === undefined) throw lockTimeout();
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

export function lockTimeout(): KitError {
  const message = "Claude Code is renewing a login and has not let go of its lock, so nothing was changed.";
  return new KitError("ClaudeCodeLockTimeout", message, "Try again in a minute.");
}
