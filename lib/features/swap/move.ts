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
import { findRefuge, knownObstacle, type NoRoom, noteMovedFor, type Work } from "./room.ts";

export type Outcome =
  /** `left` is set for the one caller that made the switch. */
  { live: Account; liveSince: number; left?: Account; noRoom?: undefined } | { live: Account; noRoom: NoRoom };

/** Long enough for a renewal that the server is slow to answer. */
export const SWITCH_WAIT = 40 * SECOND;

export type Escape = Work & { trigger: Cause["trigger"]; waitMs: number };

/**
 * Leaves the default profile on an account that is not known to be stopped, if its pool has one.
 * Callers that race share one switch. Nothing when no registered account is live.
 */
export async function moveOn(ctx: Context, { trigger, waitMs, ...work }: Escape): Promise<Outcome | undefined> {
  const skipped: string[] = [];
  let left: Account | undefined;
  let failure: string | undefined;
  for (let tries = readRoster(ctx).accounts.length + 1; tries > 0; tries--) {
    const { live, liveSince } = readRoster(ctx);
    if (!live) return undefined;
    const obstacle = knownObstacle(ctx, live, work.model);
    if (!obstacle) return { live, liveSince, left };
    const choice = findRefuge(ctx, live, work, skipped);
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
      if (!(error instanceof KitError) || error.type === "ClaudeCodeLockTimeout") throw error;
      await logFailure(ctx, "instant swap", error);
      skipped.push(choice.account.id);
      failure = `${accountName(choice.account)} has room, but the switch failed. ${describeError(error)}`;
    }
  }
  return undefined;
}

// The caller will say only that no account has room. A waiting session tries again every few seconds.
async function reportFailure(ctx: Context, body: string): Promise<void> {
  const last = readNote<{ body: string; at: number }>(ctx, "swap", "failure");
  if (last?.body === body && Math.abs(ctx.now() - last.at) < HOUR) return;
  await notify(ctx, { title: "The account could not be switched", body });
  writeNote(ctx, "swap", "failure", { body, at: ctx.now() });
}

// Why an account has stopped a session, for the resend and the wake alike.

export type Stoppage = {
  account: Account;
  /** One sentence for the user. */
  cause: string;
  /** What the user must do about the account, whatever the kit does. */
  remedy?: string;
  /** Finds out when the limit ends, and whether it is one at all. That is slow, so the session is moved first. */
  settle?(): Promise<boolean>;
};

export function limitStoppage(account: Account, refusal: Refusal): Stoppage {
  return { account, cause: `${accountName(account)} has reached its ${limitName(refusal)} limit.` };
}

/** Marks the login as dead. `isReported` when the caller tells the user, so that the tick need not. */
export async function recordRejection(ctx: Context, account: Account, isReported: boolean): Promise<Stoppage> {
  // First, or a tick that finds the login dead would report it as well.
  if (isReported) noteDeathReported(ctx, account);
  markRejected(ctx, (await reconcile(ctx)).accounts.find(({ id }) => id === account.id) ?? account);
  return {
    account,
    cause: `The server rejected the login of ${accountName(account)}.`,
    remedy: `To sign in again, run: ${reloginCommand(account)}`,
  };
}

/** The remedy comes last, because it ends in a command to copy. */
export function describeStoppage({ cause, remedy }: Stoppage, news?: string): string {
  return [cause, news, remedy].filter(Boolean).join(" ");
}

/** Runs once for each instant swap, after the session that made it is going again. */
export async function announceSwap(ctx: Context, swap: { from: Account; to: Account; cause: string }): Promise<void> {
  await notify(ctx, { title: `Switched from ${accountName(swap.from)} to ${accountName(swap.to)}`, body: swap.cause });
}
