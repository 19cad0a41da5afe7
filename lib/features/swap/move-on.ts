import { type Account, accountName } from "../../accounts/logins/account.ts";
import type { Cause } from "../../accounts/logins/moves.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { switchAccount } from "../../accounts/logins/switch.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { logFailure } from "../../core/failures.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { HOUR, SECOND } from "../../core/time.ts";
import { notify } from "../../os/notify.ts";
import { noteMove } from "./last-move.ts";
import { noteMovedFor, type Work } from "./models-in-use.ts";
import { findRefuge, knownObstacle, type NoRoom } from "./room.ts";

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
