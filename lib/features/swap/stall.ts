// What is still to be done for a session that an error has stopped. Its next prompt, whoever sends it, cancels that.
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";

export type Stall = { dueAt: number } & (
  | { next: "confirm"; news: string }
  | { next: "wake"; news: string }
  | { next: "reset"; cappedId: string; model?: string; stoppedAt: number }
);

const TOPIC = "stall";

export function readStall(ctx: Context, sessionId: string): Stall | undefined {
  return readNote<Stall>(ctx, TOPIC, sessionId);
}

export function writeStall(ctx: Context, sessionId: string, stall: Stall): void {
  writeNote(ctx, TOPIC, sessionId, stall);
}

export function endStall(ctx: Context, sessionId: string): void {
  if (readStall(ctx, sessionId)) deleteNote(ctx, TOPIC, sessionId);
}
