// Finds sessions: the one that ran this command, and the one that a message is addressed to.
import { readRoster } from "../../accounts/logins/roster.ts";
import { allSessions } from "../../accounts/logins/sessions.ts";
import { callerSession, type Session } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { ancestors } from "../../os/processes.ts";
import type { Caller } from "./agent.ts";

/** Also searches this process's ancestors, so that a session cannot gain permissions by clearing its environment. */
export async function callingSession(ctx: Context): Promise<Session | undefined> {
  const named = callerSession(ctx);
  const sessions = named ? [] : allSessions(ctx, readRoster(ctx));
  if (sessions.length === 0) return named;
  for (const ancestor of ancestors(ctx)) {
    const session = sessions.find(({ pid }) => pid === ancestor);
    if (session) return session;
  }
  return undefined;
}

export function callerOf(session: Session | undefined): Caller | undefined {
  return session && { pid: session.pid, procStart: session.procStart, sessionId: session.sessionId };
}

/** What the client's own SendMessage tool takes as `to`. Unlike a name, it works across accounts. */
export function addressOf({ messagingSocketPath }: Session): string | undefined {
  return messagingSocketPath && `uds:${messagingSocketPath}`;
}

export function matchSession(sessions: Session[], typed: string): Session | undefined {
  const word = typed.toLowerCase();
  const [match, ...rivals] = sessions.filter(
    (session) =>
      [String(session.pid), addressOf(session)].includes(typed) ||
      session.name?.toLowerCase() === word ||
      (word.length >= 8 && session.sessionId.startsWith(word)),
  );
  if (!match || rivals.length === 0) return match;
  const pids = [match, ...rivals].map(({ pid }) => pid).join(", ");
  throw new KitError("ValidationError", `Several sessions answer to "${oneLine(typed)}".`, `Use a pid: ${pids}.`);
}
