import type { Context } from "../../core/context.ts";
import { oneLine, shownPath, table, truncate } from "../../core/text.ts";
import { answerColumns } from "../../core/typed-command.ts";
import { accountName } from "./account.ts";
import { accountOfProfile, type Roster } from "./roster.ts";
import type { Activity } from "./sessions.ts";

export function describeSessions(ctx: Context, roster: Roster, sessions: Activity[], ownId?: string): string {
  const rows = sessionRows(ctx, roster, sessions, ownId);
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
