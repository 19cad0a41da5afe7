// Checks the open Claude Code sessions: whether they have the current hooks, and what they do at a rate limit.
import { statSync } from "node:fs";
import { allProfiles, readRoster } from "../../../accounts/logins/roster.ts";
import { INSTANT_SWAP } from "../../../accounts/routing/settings.ts";
import { lastTypedAt, liveSessions } from "../../../clients/claude/sessions.ts";
import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { hasFunctionHooks, lastHadFunctionHooks } from "../../../features/swap/function-hooks.ts";
import { usesKeychain } from "../../../os/keychain.ts";
import type { Diagnosis } from "../../../services/installer/part.ts";
import { hooksFilePath } from "../../install/claude.ts";

const RELOAD = "/reload-plugins";

export function examineSessions(ctx: Context): Diagnosis {
  // Install writes this file only when the hooks have changed.
  const changedAt = statSync(hooksFilePath(ctx), { throwIfNoEntry: false })?.mtimeMs;
  if (changedAt === undefined) return { problems: [] };
  const sessions = terminalSessions(ctx);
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

/** Says how work gets past a limit here. Neither route is a problem, since the user may have no say in it. */
export function describeRoute(ctx: Context): string {
  if (!readSetting(ctx, INSTANT_SWAP)) return "work stops, because the instant swap is off";
  const open = terminalSessions(ctx);
  const without = open.filter((session) => !hasFunctionHooks(ctx, session)).length;
  const areOn = open.length > 0 ? without === 0 : lastHadFunctionHooks(ctx);
  if (areOn === undefined) return "not known until a session has sent a prompt";
  if (!areOn) {
    const where = open.length > 0 ? `${without} of ${open.length} open sessions` : "the last session";
    return `work moves ahead of it, or is woken after it: function hooks did not load in ${where}`;
  }
  if (usesKeychain(ctx)) return "work moves ahead of it, as logins are in a keychain; a refused request is resent";
  return "the request is resent on another account (function hooks are on)";
}

// Only a session in a terminal has a prompt to type at.
function terminalSessions(ctx: Context): ReturnType<typeof liveSessions> {
  const sessions = allProfiles(ctx, readRoster(ctx)).flatMap(liveSessions);
  return sessions.filter(({ entrypoint = "cli" }) => entrypoint === "cli");
}
