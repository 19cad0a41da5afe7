// What a switch of the live account to another pool would do to the open sessions.

import { type Account, accountName } from "../../accounts/logins/account.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { isBusy, sessionRows, sessionsIn } from "../../accounts/logins/sessions.ts";
import { poolOf, poolsFor } from "../../accounts/routing/pools.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { plural, table } from "../../core/text.ts";
import { brokenClaim, describeClaim } from "./boundary.ts";
import { sessionClaims } from "./claims.ts";

/**
 * Names the sessions that the switch would take to another pool, or returns nothing if there are none. It throws if one
 * of them is in mid-task under a mapping, because without function hooks nothing could hold its next request.
 */
export function describeCrossing(ctx: Context, roster: Roster, target: Account, ownId?: string): string | undefined {
  const { live } = roster;
  if (!live || poolsFor(ctx, live).includes(poolOf(target))) return undefined;
  // overkit's usage probes register as sessions too, and run in the data folder.
  const sessions = sessionsIn(ctx, [defaultProfile(ctx)]).filter(({ cwd }) => cwd !== realPath(ctx.paths.data));
  if (sessions.length === 0) return undefined;
  const broken = sessions.map((session) => brokenClaim(ctx, sessionClaims(ctx, session).claims, target));
  const rows = sessionRows(ctx, roster, sessions, ownId).map(([name = "", state = "", , pid = "", folder = ""], at) => {
    const claim = broken[at];
    return [`  ${name}`, state, `pid ${pid}`, folder, claim ? `held: ${describeClaim(ctx, claim)}` : "moves"];
  });
  const heading = `${accountName(target)} is in another pool than ${accountName(live)}`;
  const text = `${heading}. The switch reaches ${plural(sessions.length, "open session")}:\n${table(rows)}`;
  if (!sessions.some((session, at) => broken[at] && session.sessionId !== ownId && isBusy(session))) return text;
  const fix = "Let its turn end, or stop it, and switch again.";
  throw new KitError("SwitchError", `Not switched: a session in a mapped folder is in mid-task. ${text}`, fix);
}
