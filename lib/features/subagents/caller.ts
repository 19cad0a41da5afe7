// Who has run this command: a session or a person at a terminal.
import { readRoster } from "../../accounts/logins/roster.ts";
import { allSessions } from "../../accounts/logins/sessions.ts";
import { callerSession, type Session } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { ancestors } from "../../os/ancestors.ts";
import type { Correspondent } from "./agent.ts";

/** For what grants permissions: a session's command is the session's even when its environment has been cleared. */
export async function callingSession(ctx: Context): Promise<Session | undefined> {
  const named = callerSession(ctx);
  const sessions = named ? [] : allSessions(ctx, readRoster(ctx));
  if (sessions.length === 0) return named;
  for await (const ancestor of ancestors(ctx)) {
    const session = sessions.find(({ pid }) => pid === ancestor);
    if (session) return session;
  }
  return undefined;
}

export function correspondent(session: Session | undefined): Correspondent | undefined {
  return session && { pid: session.pid, procStart: session.procStart, sessionId: session.sessionId };
}
