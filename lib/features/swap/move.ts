// The switch away from a capped or dead account, and what the user is told of it. The resend and the wake share it.
import { type Account, accountName, reloginCommand } from "../../accounts/logins/account.ts";
import type { Cause } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { markRejected, readRoster } from "../../accounts/logins/roster.ts";
import { switchAccount } from "../../accounts/logins/switch.ts";
import { limitName } from "../../accounts/usage/usage.ts";
import type { Refusal } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { logFailure } from "../../core/failures.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { HOUR, SECOND } from "../../core/time.ts";
import { notify } from "../../os/notify.ts";
import { noteDeathReported } from "../../services/scheduler/logins.ts";
import { noteMove } from "./last-move.ts";
import { findAutomaticTarget, knownObstacle, type NoRoom, noteMovedFor, type SessionWork } from "./room.ts";

export type SwitchOutcome =
  /** `left` is set for the one caller that made the switch. */
  { live: Account; liveSince: number; left?: Account; noRoom?: undefined } | { live: Account; noRoom: NoRoom };

/** Long enough for a renewal that the server is slow to answer. */
export const SWITCH_WAIT = 40 * SECOND;

type MoveRequest = SessionWork & { trigger: Cause["trigger"]; waitMs: number };

/**
 * Switches the default profile to an account of its pool that has room, unless the live one has.
 * Callers that race share one switch. Returns nothing when no registered account is live.
 */
export async function switchIfCapped(
  ctx: Context,
  { trigger, waitMs, ...work }: MoveRequest,
): Promise<SwitchOutcome | undefined> {
  const skipped: string[] = [];
  let left: Account | undefined;
  let failure: string | undefined;
  for (let tries = readRoster(ctx).accounts.length + 1; tries > 0; tries--) {
    const { live, liveSince } = readRoster(ctx);
    if (!live) return undefined;
    const obstacle = knownObstacle(ctx, live, work.model);
    if (!obstacle) return { live, liveSince, left };
    const choice = findAutomaticTarget(ctx, live, work, skipped);
    if (!choice.account) {
      if (failure) await reportFailure(ctx, failure);
      return { live, noRoom: choice };
    }
    noteMovedFor(ctx, work);
    try {
      const reason = `${obstacle.reason}; ${choice.reason}`;
      const { switched } = await switchAccount(ctx, choice.account, { trigger, reason, onlyFrom: live, waitMs });
      if (switched) {
        left ??= live;
        noteMove(ctx, accountName(left), accountName(choice.account));
      }
    } catch (error) {
      if (!(error instanceof KitError)) throw error;
      if (error.type === "ClaudeCodeLockTimeout") {
        // Another switch got the locks first, and may have made this one needless.
        if (readRoster(ctx).liveSince !== liveSince) continue;
        throw error;
      }
      await logFailure(ctx, "instant swap", error);
      skipped.push(choice.account.id);
      failure = `${accountName(choice.account)} has room, but the switch failed. ${describeError(error)}`;
    }
  }
  return undefined;
}

// The caller says only that no account has room. A waiting session retries every few seconds, hence the hourly limit.
async function reportFailure(ctx: Context, body: string): Promise<void> {
  const last = readNote<{ body: string; at: number }>(ctx, "swap", "failure");
  if (last?.body === body && Math.abs(ctx.now() - last.at) < HOUR) return;
  await notify(ctx, { title: "The account could not be switched", body });
  writeNote(ctx, "swap", "failure", { body, at: ctx.now() });
}

/** Why an account has stopped a session. */
export type Interruption = {
  account: Account;
  /** One sentence for the user. */
  cause: string;
  /** What the user must do about the account, even if the session is moved. */
  remedy?: string;
  /** Finds out when the limit ends, and whether it is one at all. That is slow, so the session is moved first. */
  settle?(): Promise<boolean>;
};

export function interruptionByLimit(account: Account, refusal: Refusal): Interruption {
  return { account, cause: `${accountName(account)} has reached its ${limitName(refusal)} limit.` };
}

/** Marks the login as dead. `isReported` when the caller tells the user, so that the tick need not. */
export async function recordRejection(ctx: Context, account: Account, isReported: boolean): Promise<Interruption> {
  // This comes first, or a tick that finds the login dead would report it as well.
  if (isReported) noteDeathReported(ctx, account);
  markRejected(ctx, (await reconcile(ctx)).accounts.find(({ id }) => id === account.id) ?? account);
  return {
    account,
    cause: `The server rejected the login of ${accountName(account)}.`,
    remedy: `To sign in again, run: ${reloginCommand(account)}`,
  };
}

/** The remedy comes last, because it ends in a command to copy. */
export function describeInterruption({ cause, remedy }: Interruption, news?: string): string {
  return [cause, news, remedy].filter(Boolean).join(" ");
}

/** Runs once for each instant swap, after the session that made it is going again. */
export async function announceSwap(ctx: Context, swap: { from: Account; to: Account; cause: string }): Promise<void> {
  await notify(ctx, { title: `Switched from ${accountName(swap.from)} to ${accountName(swap.to)}`, body: swap.cause });
}

/** For a switch that cannot wait for a slow renewal. The next reading or refusal tries again. */
export function ignoreLockTimeout(error: unknown): undefined {
  if (!(error instanceof KitError && error.type === "ClaudeCodeLockTimeout")) throw error;
}
