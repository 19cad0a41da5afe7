// The models that the default profile's sessions are working with. One login serves them all, so a switch for one
// model must not take away another: the stopped session would only switch back.
import { statSync } from "node:fs";
import { readGauge } from "../../accounts/usage/gauge.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { liveSessions, type Session } from "../../clients/claude/sessions.ts";
import { findTranscript, readContextTokens } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";

/** The work that needs room. `isSubagent` when it is not the session's own turn. */
export type Work = { model?: string; sessionId?: string; isSubagent?: boolean };

const TOPIC = "moved-for";
const IN_USE_FOR = 10 * MINUTE;

/** A subagent's model shows nowhere else, and nor does that of a session with no reply yet. */
export function noteMovedFor(ctx: Context, { sessionId, model }: Work): void {
  if (sessionId && model) writeNote(ctx, TOPIC, sessionId, { model, at: ctx.now() });
}

/** A session's own turn outranks whatever that session used before. */
export function otherModelsInUse(ctx: Context, { sessionId, isSubagent }: Work): string[] {
  return liveSessions(defaultProfile(ctx))
    .filter((session) => isSubagent || session.sessionId !== sessionId)
    .flatMap((session) => modelsOf(ctx, session));
}

function modelsOf(ctx: Context, { profile, sessionId, status, cwd }: Session): string[] {
  const isRecent = (at: number | undefined): boolean => at !== undefined && !hasElapsed(at, IN_USE_FOR, ctx.now());
  const transcript = findTranscript(profile, sessionId, cwd);
  const writtenAt = transcript ? statSync(transcript, { throwIfNoEntry: false })?.mtimeMs : undefined;
  const movedFor = readNote<{ model: string; at: number }>(ctx, TOPIC, sessionId);
  const models = [isRecent(movedFor?.at) && movedFor?.model];
  if (status === "busy" || isRecent(writtenAt))
    models.push(readGauge(ctx, sessionId)?.model ?? (transcript && readContextTokens(transcript)?.model));
  return models.flatMap((model) => model || []);
}
