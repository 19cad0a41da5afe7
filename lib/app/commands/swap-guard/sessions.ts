import { readRoster } from "../../../accounts/logins/roster.ts";
import { allSessions, enclosingSession, sessionJson } from "../../../accounts/logins/sessions.ts";
import { defineCommand } from "../../../core/command.ts";
import { formatJson } from "../../../core/json.ts";
import { ALWAYS_JSON } from "./_always-json.ts";

export default defineCommand({
  summary: "Print the other running sessions, as JSON",
  examples: ["swap-guard sessions"],
  args: ALWAYS_JSON,
  async run(ctx) {
    const own = await enclosingSession(ctx);
    const others = allSessions(ctx, readRoster(ctx)).filter(({ pid }) => pid !== own?.pid);
    await ctx.print(formatJson(others.map(sessionJson)));
  },
});
