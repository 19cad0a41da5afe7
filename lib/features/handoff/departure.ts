// What is still to happen in a session that has handed off or asked for a restart.
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";

export type Departure = {
  at: number;
  /** Absent for a restart. */
  packageId?: string;
  /** The account to switch to once the turn is over. Any sooner, and the old context would be sent to it whole. */
  switchTo?: string;
  /** End the session once its turn and its background tasks are over. */
  isEnding: boolean;
};

/** What the client told the last Stop hook, and tells no other. */
export type LastTurn = { windowSize?: number; backgroundTasks: number };

export function readDeparture(ctx: Context, sessionId: string): Departure | undefined {
  return readNote<Departure>(ctx, "departure", sessionId);
}

export function writeDeparture(ctx: Context, sessionId: string, departure: Departure | undefined): void {
  if (departure) writeNote(ctx, "departure", sessionId, departure);
  else deleteNote(ctx, "departure", sessionId);
}

export function readLastTurn(ctx: Context, sessionId: string): LastTurn | undefined {
  return readNote<LastTurn>(ctx, "last-turn", sessionId);
}

export function writeLastTurn(ctx: Context, sessionId: string, turn: LastTurn): void {
  if (!Bun.deepEquals(readLastTurn(ctx, sessionId), turn)) writeNote(ctx, "last-turn", sessionId, turn);
}
