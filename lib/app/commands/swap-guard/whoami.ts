import { enclosingSession } from "../../../accounts/logins/sessions.ts";
import { rawSessionEntry } from "../../../clients/claude/sessions.ts";
import { defineCommand } from "../../../core/command.ts";
import { formatJson } from "../../../core/json.ts";
import { ALWAYS_JSON } from "./_always-json.ts";

export default defineCommand({
  summary: "Print the Claude Code session that this command runs in, as JSON",
  examples: ["swap-guard whoami"],
  args: ALWAYS_JSON,
  async run(ctx) {
    const session = await enclosingSession(ctx);
    const entry = session && rawSessionEntry(session.profile, session.pid);
    await ctx.print(formatJson(entry ?? { error: "not-in-session" }));
    return entry ? 0 : 1;
  },
});
