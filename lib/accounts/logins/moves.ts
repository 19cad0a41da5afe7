// The log of every change of account, with its reason.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { RecordTable } from "../../core/records.ts";
import { DAY, MINUTE } from "../../core/time.ts";
import { type Account, AccountSchema } from "./account.ts";
import { readFact, STATE, writeFact } from "./state.ts";

/** An account as it was named at the time. */
export const AccountRefSchema = v.pick(AccountSchema, ["id", "number", "email", "alias"]);

const MoveSchema = v.object({
  /** "manual" is the user's own choice and "login" a sign-in in the client. overkit makes the others by itself. */
  trigger: v.picklist(["manual", "login", "cap", "auto", "reset", "fleet", "project", "job"]),
  reason: v.string(),
  at: v.number(),
  from: v.optional(AccountRefSchema),
  to: v.optional(AccountRefSchema),
  /** What moved, such as a folder or a session. Absent for the default profile. */
  subject: v.optional(v.string()),
});

export type AccountRef = v.InferOutput<typeof AccountRefSchema>;
export type Move = v.InferOutput<typeof MoveSchema>;
export type Cause = Pick<Move, "trigger" | "reason">;
type Range = { since?: number; limit?: number };

/** A switch that has begun to write and is not yet in the log. */
export type PendingSwitch = { to?: string; cause: Cause };

const MOVES = new RecordTable(STATE, "moves", MoveSchema);
const KEPT_FOR = 730 * DAY;

export function accountRef(account: Account | undefined): AccountRef | undefined {
  return account && { id: account.id, number: account.number, email: account.email, alias: account.alias };
}

export function logMove(ctx: Context, move: Move): void {
  MOVES.put(ctx, { at: move.at }, move);
  // The newest rows are kept whatever their age, so that a clock that jumps ahead does not delete them.
  MOVES.delete(ctx, "at < ? AND +rowid < last_insert_rowid() - 10000", ctx.now() - KEPT_FOR);
}

export function readPendingSwitch(ctx: Context): PendingSwitch | undefined {
  return readFact(ctx, "switch");
}

/** If the switch is killed, this lets the repair log it with its real cause. */
export function writePendingSwitch(ctx: Context, pending: PendingSwitch | undefined): void {
  writeFact(ctx, "switch", pending);
}

/** Newest first. A recent range leaves out those that a clock which was ahead has dated in the future. */
export function readMoves(ctx: Context, range: Range = {}, condition = "TRUE"): Move[] {
  const until = range.since === undefined ? Number.MAX_SAFE_INTEGER : ctx.now() + MINUTE;
  const where = `${condition} AND at BETWEEN ? AND ? ORDER BY at DESC, rowid DESC LIMIT ?`;
  return MOVES.select(ctx, where, range.since ?? 0, until, range.limit ?? -1);
}

/** The same for the changes of the default profile's account alone. */
export function readSwitches(ctx: Context, range?: Range): Move[] {
  return readMoves(ctx, range, "record ->> 'subject' IS NULL");
}
