// What /swap shows: the dashboard's accounts and sessions, cut to fit an 80×24 terminal.

import { needsRelogin } from "../../accounts/logins/account.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { fitMeters } from "../../accounts/usage/cards.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import { ROWS_SHOWN } from "../../clients/claude/statusline-input.ts";
import type { Context } from "../../core/context.ts";
import { fitMessage } from "../../core/layout.ts";
import { withoutColour } from "../../core/text.ts";
import { answerColumns } from "../../core/typed-command.ts";
import { renderRows } from "./account-table.ts";
import { drawAccounts } from "./accounts.ts";
import { sessionLines, sessionsByUrgency } from "./sessions.ts";

// A function hook is not told the terminal's height.
const USUAL_HEIGHT = 24;
/** The client's prompt and hints, and the gaps around them. */
const CLIENT_ROWS = 7;
const COLUMNS_IN_A_PIPE = 72;

type Overview = { roster: Roster; bestId?: string; sessionId?: string; notices: string[] };

export function renderOverview(ctx: Context, { roster, bestId, sessionId, notices }: Overview): string {
  const { live } = roster;
  const now = ctx.now();
  const columns = Number.isFinite(ctx.columns()) ? answerColumns(ctx) : COLUMNS_IN_A_PIPE;
  const view = { now, columns, paint: withoutColour };
  const dead = roster.accounts.find((account) => account.kind === "login" && needsRelogin(account, now));
  const next = dead ? `/swap relogin ${dead.number} signs in again` : "/swap add signs in";
  const hint = `${roster.accounts[1] ? "/swap <account> switches, " : ""}${next}, /swap help has more.`;
  const foot = fitMessage([...notices, hint].join("\n"), columns).split("\n");

  const accounts = liftUp(
    liftUp(roster.accounts, ({ id }) => id === bestId),
    ({ id }) => id === live?.id,
  );
  const sessions = liftUp(sessionsByUrgency(ctx, roster), (session) => session.sessionId === sessionId);
  const statusline = Math.min(ROWS_SHOWN, accounts.length + 2);
  const height = (Number(ctx.env.LINES) || USUAL_HEIGHT) - CLIENT_ROWS - statusline;
  // The accounts have a title and headings, and the sessions a title.
  const room = height - foot.length - (sessions[0] ? 3 : 2);
  const listed = accounts.slice(0, Math.max(1, room - Math.min(1, sessions.length)));
  const running = sessions.slice(0, Math.max(1, room - listed.length));
  const shown = { metered: withUsage(ctx, listed), liveId: live?.id, bestId: accounts[1] && bestId };
  const entries = drawAccounts(ctx, shown, { ...view, meters: fitMeters([], view) });
  return [
    accounts[0] ? title("Accounts", listed.length, accounts.length, "cswap list") : "No accounts yet.",
    ...(entries[0] ? renderRows(entries, view, { hasModels: true }) : []),
    ...(sessions[0] ? [title("Sessions", running.length, sessions.length, "cswap")] : []),
    ...sessionLines(ctx, roster, running, view, sessionId),
    ...foot,
  ].join("\n");
}

function liftUp<Item>(items: Item[], isFirst: (item: Item) => boolean): Item[] {
  return items.toSorted((one, other) => Number(isFirst(other)) - Number(isFirst(one)));
}

function title(name: string, shown: number, all: number, command: string): string {
  return shown < all ? `${name} (${shown} of ${all}; for all, run: ${command})` : name;
}
