// The Claude Code session that a handoff command was given in.
import { isHeadless } from "../../clients/claude/hook-protocol.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { liveSession, liveSessions } from "../../clients/claude/sessions.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import type { TypedCall } from "../../core/typed-command.ts";
import type { ProcessRef } from "../../os/processes.ts";
import { processRef } from "../../os/processes.ts";
import { currentLauncher } from "../../services/launch/relaunch.ts";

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
