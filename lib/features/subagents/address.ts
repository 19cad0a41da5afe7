import type { Session } from "../../clients/claude/sessions.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";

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
