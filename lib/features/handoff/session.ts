// The Claude Code session that a handoff starts from: its processes, how full its context is and its pending exit.
import { contextPercent, sessionContext } from "../../accounts/usage/context-fill.ts";
import { isHeadless } from "../../clients/claude/hook-protocol.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { liveSession, liveSessions } from "../../clients/claude/sessions.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import type { TypedCall } from "../../core/typed-command.ts";
import { type ProcessRef, processRef } from "../../os/processes.ts";
import { currentLauncher } from "../../services/launch/relaunch.ts";
import type { ContextSize } from "./thresholds.ts";

/** Only `folder` is set for a command given in a plain terminal. */
export type Origin = {
  folder: string;
  sessionId?: string;
  transcript?: string;
  lastMessageId?: string;
  client?: ProcessRef;
  launcher?: ProcessRef;
  /** Set when a turn is running, at whose end the Stop hook will be called. A typed command waits for that end. */
  isInTurn?: boolean;
};

export function findOrigin(ctx: Context, call: Omit<TypedCall, "text" | "words">): Origin {
  const { sessionId, transcriptPath, lastMessageId, cwd, isFromShell } = call;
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
    lastMessageId,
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

/** What is still to happen in a session that has handed off or asked for a restart. */
export type PendingExit = {
  at: number;
  /** Absent for a restart. */
  packageId?: string;
  /** The account to switch to once the turn is over. An earlier switch would send it the whole old context. */
  switchTo?: string;
  /** End the session once its turn and its background tasks are over. */
  isEnding: boolean;
  /** End it although background tasks are running. */
  force?: boolean;
};

/** Facts that Claude Code gives only to the Stop hook, kept for the other hooks. */
type LastTurn = { windowSize?: number; backgroundTasks: number };

export function readPendingExit(ctx: Context, sessionId: string): PendingExit | undefined {
  return readNote<PendingExit>(ctx, "departure", sessionId);
}

export function writePendingExit(ctx: Context, sessionId: string, exit: PendingExit | undefined): void {
  if (exit) writeNote(ctx, "departure", sessionId, exit);
  else deleteNote(ctx, "departure", sessionId);
}

export function readLastTurn(ctx: Context, sessionId: string): LastTurn | undefined {
  return readNote<LastTurn>(ctx, "last-turn", sessionId);
}

export function writeLastTurn(ctx: Context, sessionId: string, turn: LastTurn): void {
  if (!Bun.deepEquals(readLastTurn(ctx, sessionId), turn)) writeNote(ctx, "last-turn", sessionId, turn);
}

/** Returns nothing when the size is unknown, or is larger than the recorded window, which must then be out of date. */
export function readContextSize(ctx: Context, sessionId: string, transcript?: string): ContextSize | undefined {
  const { tokens, windowSize = readLastTurn(ctx, sessionId)?.windowSize } = sessionContext(ctx, sessionId, transcript);
  if (tokens === undefined || tokens > (windowSize ?? Infinity)) return undefined;
  return { tokens, percent: contextPercent({ tokens, windowSize }) };
}
