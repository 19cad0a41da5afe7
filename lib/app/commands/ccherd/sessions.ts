import { accountName } from "../../../accounts/logins/account.ts";
import { accountRef } from "../../../accounts/logins/moves.ts";
import { accountOfProfile, readRoster } from "../../../accounts/logins/roster.ts";
import { allSessions, sessionJson } from "../../../accounts/logins/sessions.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { oneLine, shownPath, table, truncate } from "../../../core/text.ts";
import { addressOf } from "../../../features/subagents/sessions.ts";

export default defineCommand({
  summary: "List the live sessions of every account, with their state and address",
  examples: ["ccherd sessions", "ccherd sessions --json"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    const roster = readRoster(ctx);
    const sessions = allSessions(ctx, roster).map((session) => ({
      session,
      account: accountOfProfile(roster, session.profile),
      isCaller: String(session.pid) === ctx.env.CLAUDE_PID,
    }));
    if (args.json) {
      const listed = sessions.map(({ session, account, isCaller }) => ({
        ...sessionJson(session),
        name: session.name ?? null,
        account: accountRef(account) ?? null,
        pinned: !session.profile.isDefault,
        address: addressOf(session) ?? null,
        isCaller,
      }));
      return await printJson(ctx, { sessions: listed });
    }
    const rows = sessions.map(({ session, account, isCaller }) => [
      truncate(oneLine(session.name ?? session.sessionId.slice(0, 8)), 28),
      isCaller ? "this one" : oneLine(session.waitingFor ?? session.status),
      account ? accountName(account) : "unregistered",
      String(session.pid),
      oneLine(addressOf(session) ?? "none"),
      shownPath(ctx, session.cwd ?? ""),
    ]);
    const heading = ["Session", "State", "Account", "Pid", "Address", "Folder"];
    await ctx.print(rows.length > 0 ? table([heading, ...rows], ctx.columns()) : "No live sessions.");
  },
});
