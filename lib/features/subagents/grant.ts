// A subagent may do no more than whoever gave it the work.

import { PERMISSION_MODES, type PermissionMode, permissionModeOf } from "../../clients/claude/headless.ts";
import { commonFlags, NO_TOOLS, permissionFlags } from "../../clients/claude/permissions.ts";
import type { Session } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { ancestors, argumentsOf } from "../../os/processes.ts";
import type { Grant } from "./agent.ts";
import { possibleModes } from "./note-mode.ts";

const NARROWEST = PERMISSION_MODES[0];
const MODE_ADVICE =
  "To run a script that calls ccherd, put `command -v ccherd &&` before it. " +
  "If overkit's hooks are missing, run: overkit install";

/** What the calling session may do. Nothing for a person at a terminal, who is not restricted. */
export async function callerGrant(ctx: Context, session: Session | undefined): Promise<Grant | undefined> {
  if (!session && !ctx.env.CLAUDECODE) return undefined;
  const modes = session ? possibleModes(ctx, session.sessionId, shellLine(ctx, session)).map(permissionModeOf) : [];
  if (!session || modes.length === 0) await ctx.notice(unknown("mode", MODE_ADVICE));
  if (!session) return { mode: NARROWEST, flags: [] };
  const argv = argumentsOf(session.pid);
  if (argv) return { mode: narrowest(modes), flags: permissionFlags(argv, session.cwd ?? ctx.cwd) };
  await ctx.notice(unknown("flags", "It has no tools either."));
  return { mode: NARROWEST, flags: NO_TOOLS };
}

/** The grant for a new subagent: the caller's own, or a narrower mode that it has asked for. */
export function askedGrant(caller: Grant | undefined, asked: string | undefined): Grant {
  if (asked === undefined) return caller ?? { mode: "manual", flags: [] };
  const mode = permissionModeOf(asked);
  if (!mode) {
    throw new KitError(
      "UsageError",
      `--permission-mode takes ${PERMISSION_MODES.join(", ")}, not "${oneLine(asked)}".`,
    );
  }
  if (caller && narrowest([mode, caller.mode]) !== mode) {
    const message = `A subagent cannot have ${mode}, which is wider than this session's ${caller.mode}.`;
    throw new KitError("ValidationError", message, "Leave out --permission-mode.");
  }
  return { mode, flags: caller?.flags ?? [] };
}

/** The widest grant that stays within each of these. */
export function commonGrant(grants: Grant[]): Grant {
  return { mode: narrowest(grants.map(({ mode }) => mode)), flags: commonFlags(grants.map(({ flags }) => flags)) };
}

/** The command line of the shell that the session started, and that this process descends from. */
export function shellLine(ctx: Context, session: Session): string {
  let child = ctx.pid;
  for (const pid of ancestors(ctx)) {
    if (pid === session.pid) return argumentsOf(child)?.join(" ") ?? "";
    child = pid;
  }
  return "";
}

function narrowest(modes: (PermissionMode | undefined)[]): PermissionMode {
  return modes.includes(undefined) ? NARROWEST : (PERMISSION_MODES.find((mode) => modes.includes(mode)) ?? NARROWEST);
}

function unknown(what: string, more: string): string {
  return `This session's permission ${what} cannot be read, so the subagent runs in ${NARROWEST} mode. ${more}`;
}
