// The Claude Code session that a handoff command was given in.

import { contextPercent, readGauge } from "../../accounts/usage/gauge.ts";
import { isHeadless } from "../../clients/claude/hook-protocol.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { liveSession, liveSessions } from "../../clients/claude/sessions.ts";
import { findTranscript, readContextTokens } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import type { TypedCall } from "../../core/typed-command.ts";
import { type ProcessRef, processRef } from "../../os/processes.ts";
import { currentLauncher } from "../../services/launch/relaunch.ts";
import type { Fill } from "./thresholds.ts";

/** Only `folder` is set for a command given in a plain terminal. */
export type Origin = {
  folder: string;
  sessionId?: string;
  transcript?: string;
  client?: ProcessRef;
  launcher?: ProcessRef;
  /** Set when a turn is running, at whose end the Stop hook will be called. A typed command waits for that end. */
  isInTurn?: boolean;
};

export function findOrigin(ctx: Context, call: Omit<TypedCall, "text" | "words">): Origin {
  const { sessionId, transcriptPath, cwd, isFromShell } = call;
  if (!sessionId) return { folder: cwd };
  const profile = callerProfile(ctx);
  const parent = clientProcess(ctx);
  const named = parent && liveSession(profile, parent.pid);
  const session =
    named?.sessionId === sessionId ? named : liveSessions(profile).find((entry) => entry.sessionId === sessionId);
  const client = session ? processRef(session.pid) : parent;
  const entry = session ?? named;
  return {
    // The model's shell may have moved to a subfolder.
    folder: session?.cwd ?? cwd,
    sessionId,
    transcript: transcriptPath ?? findTranscript(profile, sessionId),
    client,
    launcher: isHeadless(ctx) ? undefined : currentLauncher(ctx),
    isInTurn: isFromShell && entry !== undefined && entry.status !== "idle",
  };
}

/** The same for a command run by the model, or in a terminal. */
export function shellOrigin(ctx: Context): Origin {
  return findOrigin(ctx, { sessionId: ctx.env.CLAUDE_CODE_SESSION_ID, cwd: ctx.cwd, isFromShell: true });
}

export function holdersOf({ client, launcher }: Origin): ProcessRef[] {
  return [client, launcher].filter((process) => process !== undefined);
}

export function clientProcess(ctx: Context): ProcessRef | undefined {
  return Number(ctx.env.CLAUDE_PID) > 0 ? processRef(Number(ctx.env.CLAUDE_PID)) : undefined;
}

// What is still to happen in a session that has handed off or asked for a restart.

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

/** How full a Claude Code session's context is. Nothing when that is unknown, or more than its window is said to hold. */
export function readFill(ctx: Context, sessionId: string, transcript: string | undefined): Fill | undefined {
  const gauge = readGauge(ctx, sessionId);
  // The statusline is drawn a moment after the reply, so the transcript is the fresher of the two.
  const tokens = (transcript ? readContextTokens(transcript)?.tokens : undefined) ?? gauge?.tokens;
  const windowSize = gauge?.windowSize ?? readLastTurn(ctx, sessionId)?.windowSize;
  if (tokens === undefined || tokens > (windowSize ?? Infinity)) return undefined;
  return { tokens, percent: contextPercent({ tokens, windowSize }) };
}
