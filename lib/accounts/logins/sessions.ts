// The running sessions, and which of them a switch would catch in mid-task.

import { callerProfile, defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import { liveSession, type Session, userSessions } from "../../clients/claude/sessions.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { modifiedAt } from "../../core/files.ts";
import { oneLine, shownPath, table, truncate } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { answerColumns } from "../../core/typed-command.ts";
import { ancestors } from "../../os/processes.ts";
import { accountName } from "./account.ts";
import { accountOfProfile, allProfiles, type Roster } from "./roster.ts";

export type Activity = Session & { status: string; statusSource: "reported" | "transcript" | "unknown" };

const BUSY_IF_WRITTEN_WITHIN = 2 * MINUTE;

export function sessionsIn(ctx: Context, profiles: Profile[]): Activity[] {
  return profiles.flatMap((profile) => userSessions(ctx, profile)).map((session) => withActivity(ctx, session));
}

/** The sessions on the default profile that are in mid-task, or may be. Pinned ones are untouched by a switch. */
export function busySessions(ctx: Context, exceptSessionId?: string): Activity[] {
  return sessionsIn(ctx, [defaultProfile(ctx)]).filter((one) => one.sessionId !== exceptSessionId && isBusy(one));
}

/** A session at a dialog, such as the limit menu, is not busy. One at a permission prompt is. */
export function isBusy({ status, waitingFor }: Activity): boolean {
  return status !== "idle" && waitingFor !== "dialog open";
}

/** The session that this process was started from. */
export async function enclosingSession(ctx: Context): Promise<Session | undefined> {
  const profile = callerProfile(ctx);
  for (const pid of ancestors(ctx)) {
    const session = liveSession(profile, pid);
    if (session) return session;
  }
  return undefined;
}

export function allSessions(ctx: Context, roster: Roster): Activity[] {
  return sessionsIn(ctx, allProfiles(ctx, roster));
}

/** overclaude's form of a session. */
export function sessionJson({ pid, sessionId, cwd, kind, entrypoint, status, statusSource }: Activity): object {
  return { pid, sessionId, cwd: cwd ?? null, kind: kind ?? null, entrypoint: entrypoint ?? null, status, statusSource };
}

function withActivity(ctx: Context, session: Session): Activity {
  if (session.status) return { ...session, status: session.status, statusSource: "reported" };
  const transcript = findTranscript(session.profile, session.sessionId, session.cwd);
  const writtenAt = transcript && modifiedAt(transcript);
  if (!writtenAt) return { ...session, status: "unknown", statusSource: "unknown" };
  const status = ctx.now() - writtenAt < BUSY_IF_WRITTEN_WITHIN ? "busy" : "idle";
  return { ...session, status, statusSource: "transcript" };
}

export function describeSessions(ctx: Context, roster: Roster, sessions: Activity[]): string {
  const rows = sessionRows(ctx, roster, sessions);
  return table([["Session", "State", "Account", "Pid", "Folder"], ...rows], answerColumns(ctx));
}

/** Each session's name, state, account, pid and folder, safe for a terminal. */
export function sessionRows(ctx: Context, roster: Roster, sessions: Activity[], ownId?: string): string[][] {
  return sessions.map((session) => {
    const account = accountOfProfile(roster, session.profile);
    return [
      truncate(oneLine(session.name ?? session.sessionId.slice(0, 8)), 28),
      session.sessionId === ownId ? "this one" : oneLine(session.waitingFor ?? session.status),
      `${account ? accountName(account) : "unregistered"}${session.profile.isDefault ? "" : " (pinned)"}`,
      String(session.pid),
      shownPath(ctx, session.cwd ?? ""),
    ];
  });
}
