// What a switch of the live account to another pool would do to the open sessions.

import { type Account, accountName } from "../../accounts/logins/account.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { sessionRows, sessionsIn } from "../../accounts/logins/sessions.ts";
import { poolOf, poolsFor } from "../../accounts/routing/pools.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { plural, table } from "../../core/text.ts";
import { brokenClaim, describeClaim } from "./boundary.ts";
import { sessionClaims } from "./claims.ts";

/**
 * Names the sessions that the switch would take to another pool, or returns nothing if there are none. It throws if that
 * would take one out of its mapping's pool, because some requests, such as the recap of an idle session, pass no hook.
 */
export function describeCrossing(ctx: Context, roster: Roster, target: Account, ownId?: string): string | undefined {
  const { live } = roster;
  if (!live || poolsFor(ctx, live).includes(poolOf(target))) return undefined;
  const sessions = sessionsIn(ctx, [defaultProfile(ctx)]);
  if (sessions.length === 0) return undefined;
  const broken = sessions.map((session) => {
    const { claims } = sessionClaims(ctx, session);
    // A session that is held already has nothing to lose.
    return brokenClaim(ctx, claims, live) ? undefined : brokenClaim(ctx, claims, target);
  });
  const rows = sessionRows(ctx, roster, sessions, ownId).map(([name = "", state = "", , pid = "", folder = ""], at) => {
    const claim = broken[at];
    return [`  ${name}`, state, `pid ${pid}`, folder, claim ? describeClaim(ctx, claim) : "moves"];
  });
  const heading = `${accountName(target)} is in another pool than ${accountName(live)}`;
  const text = `${heading}. The switch reaches ${plural(sessions.length, "open session")}:\n${table(rows)}`;
  if (!broken.some(Boolean)) return text;
  const fix = "Exit the mapped ones first. To reopen one where no switch reaches it, run: overkit run -- --resume";
  throw new KitError("SwitchError", `Not switched: mapped work would leave its pool. ${text}`, fix);
}
