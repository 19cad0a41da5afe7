// The running sessions as a table, with those that wait for the user first.

import type { Roster } from "../../accounts/logins/roster.ts";
import { type Activity, allSessions, sessionRows } from "../../accounts/logins/sessions.ts";
import { contextPercent, sessionContext } from "../../accounts/usage/context-fill.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { inThousands, oneLine, pressureStyle, type Screen, table, truncate } from "../../core/text.ts";
import { showPaneOf } from "../../os/tmux.ts";
import type { Action } from "./actions.ts";

const NEEDS_USER = "needs you";

const URGENCY = ["waiting", "busy", "unknown", "idle"];

export function sessionsByUrgency(ctx: Context, roster: Roster): Activity[] {
  // A usage probe registers as a headless session that does nothing.
  return allSessions(ctx, roster)
    .filter(({ entrypoint, status }) => entrypoint !== "sdk-cli" || status === "busy")
    .sort((one, other) => URGENCY.indexOf(one.status) - URGENCY.indexOf(other.status));
}

export function sessionState({ status }: Activity): string {
  return status === "waiting" ? NEEDS_USER : oneLine(status);
}

/** A line for each: its name, state, account, model, context, and what it waits for or else its folder. */
export function sessionLines(
  ctx: Context,
  roster: Roster,
  sessions: Activity[],
  view: Screen,
  ownId?: string,
): string[] {
  const { paint, columns } = view;
  const basics = sessionRows(ctx, roster, sessions);
  const rows = sessions.map((session, index) => {
    const [name = "", , account = "", , folder = ""] = basics[index] ?? [];
    const state = session.sessionId === ownId ? "this one" : sessionState(session);
    const transcript = findTranscript(session.profile, session.sessionId, session.cwd);
    const { model = "?", ...fill } = sessionContext(ctx, session.sessionId, transcript);
    const percent = contextPercent(fill);
    const size = fill.tokens === undefined ? "?" : inThousands(fill.tokens);
    return [
      truncate(name, Math.floor(columns / 5)),
      paint(state === "busy" ? "green" : state === "idle" ? "dim" : "yellow", state),
      truncate(account, Math.floor(columns / 4)),
      truncate(oneLine(model).replace(/^.*claude-|-\d{8}.*/g, ""), 14),
      `ctx ${percent === undefined ? size : paint(pressureStyle(percent), `${percent}%`)}`,
      paint("dim", (state === NEEDS_USER && oneLine(session.waitingFor ?? "")) || folder),
    ];
  });
  return rows[0] ? table(rows, columns).split("\n") : [];
}

export function jumpTo({ pid, tmux }: Activity): Action | undefined {
  if (!tmux) return undefined;
  return {
    label: "go to pane",
    progress: "Finding its pane…",
    async command(ctx) {
      const attach = await showPaneOf(ctx, pid);
      return attach ? `This terminal is not in tmux. Run: ${attach}` : "Went to its pane.";
    },
  };
}
