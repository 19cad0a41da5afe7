// The log of every change of account, with its reason.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { DAY, MINUTE } from "../../core/time.ts";
import type { Account } from "./account.ts";
import { readFact, stateDatabase, writeFact } from "./state.ts";

/** An account as it was named at the time. */
export const PartySchema = v.object({
  id: v.string(),
  number: v.number(),
  email: v.string(),
  alias: v.optional(v.string()),
});
export type Party = v.InferOutput<typeof PartySchema>;

export type Cause = {
  /** "manual" is the user's own choice and "login" one made in the client; the others are the kit's. */
  trigger: "manual" | "login" | "cap" | "auto" | "reset" | "fleet" | "project" | "job";
  reason: string;
};

export type Move = Cause & {
  at: number;
  from?: Party;
  to?: Party;
  /** What moved, such as a folder or a session. Absent for the default profile. */
  subject?: string;
};

/** A switch that has begun to write and is not yet in the log. */
export type PendingSwitch = { to?: string; cause: Cause };

const KEPT_FOR = 730 * DAY;

export function partyOf(account: Account | undefined): Party | undefined {
  return account && { id: account.id, number: account.number, email: account.email, alias: account.alias };
}

export function logMove(ctx: Context, move: Move): void {
  const database = stateDatabase(ctx);
  database.run("INSERT INTO moves VALUES (?, ?)", [move.at, JSON.stringify(move)]);
  // By count as well as by age, so that a clock that jumps ahead wipes nothing.
  database.run("DELETE FROM moves WHERE at < ? AND +rowid < last_insert_rowid() - 10000", [ctx.now() - KEPT_FOR]);
}

export function readPendingSwitch(ctx: Context): PendingSwitch | undefined {
  return readFact(ctx, "switch");
}

/** Lets the repair after a kill log the switch under its own cause. */
export function writePendingSwitch(ctx: Context, pending: PendingSwitch | undefined): void {
  writeFact(ctx, "switch", pending);
}

/** Newest first. A recent range leaves out those that a clock which was ahead has dated in the future. */
export function readMoves(ctx: Context, range: { since?: number; limit?: number } = {}): Move[] {
  const until = range.since === undefined ? Number.MAX_SAFE_INTEGER : ctx.now() + MINUTE;
  return stateDatabase(ctx)
    .query<{ record: string }, [number, number, number]>(
      "SELECT record FROM moves WHERE at BETWEEN ? AND ? ORDER BY at DESC, rowid DESC LIMIT ?",
    )
    .all(range.since ?? 0, until, range.limit ?? -1)
    .map((row) => JSON.parse(row.record));
}
