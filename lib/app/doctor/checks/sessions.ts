import { statSync } from "node:fs";
import { allProfiles, readRoster } from "../../../accounts/logins/roster.ts";
import { lastTypedAt, liveSessions } from "../../../clients/claude/sessions.ts";
import type { Context } from "../../../core/context.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";
import { hooksFilePath } from "../../install/plugin.ts";

const RELOAD = "/reload-plugins";

export default function examineSessions(ctx: Context): Diagnosis {
  // Install writes this file only when the hooks have changed.
  const hooks = hooksFilePath(ctx);
  const changedAt = statSync(hooks, { throwIfNoEntry: false })?.mtimeMs;
  if (changedAt === undefined) return { problems: [] };
  // Only a session in a terminal has a prompt to type at.
  const sessions = allProfiles(ctx, readRoster(ctx))
    .flatMap(liveSessions)
    .filter(({ entrypoint = "cli" }) => entrypoint === "cli");
  const problems = sessions
    .filter(
      (session) => (session.startedAt ?? changedAt) < changedAt && (lastTypedAt(session, RELOAD) ?? 0) < changedAt,
    )
    .map(({ pid, cwd = "an unknown folder" }) => ({
      problem: `The session in ${cwd} (pid ${pid}) was open before overkit's hooks were installed.`,
      fix: `Type there: ${RELOAD}`,
    }));
  return { summary: sessions.length > 0 ? `${sessions.length} open, with the current hooks` : "none open", problems };
}
