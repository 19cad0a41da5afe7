import { logMove, partyOf } from "../../accounts/logins/moves.ts";
import { accountOfProfile, readRoster } from "../../accounts/logins/roster.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import type { Relaunch } from "../../services/launch/relaunch.ts";
import { assign, projectName } from "./assign.ts";
import { mappedFolder } from "./here.ts";
import { readMappings } from "./mappings.ts";

/** The account that a project is on now, if it is an `auto` one. */
export function autoAccountId(ctx: Context, key: string | undefined): string | undefined {
  const mapping = key ? readMappings(ctx)[key] : undefined;
  return mapping?.mode === "auto" ? mapping.account.id : undefined;
}

/** Logs a pinned session's move. An `auto` project goes with it inside its pool, or its next start would undo the move. */
export function recordSessionMove(ctx: Context, fromId: string | undefined, relaunch: Relaunch): void {
  const roster = readRoster(ctx);
  const from = fromId ? roster.accounts.find(({ id }) => id === fromId) : accountOfProfile(roster, callerProfile(ctx));
  const to = roster.accounts.find(({ id }) => id === relaunch.accountId);
  if (!to || to.id === from?.id) return;
  const cause = { trigger: "manual", reason: `chosen with ${relaunch.packageId ? "/handoff" : "/swap"}` } as const;
  const { key = "", mapping } = mappedFolder(ctx, relaunch.folder) ?? {};
  if (mapping?.mode === "auto" && mapping.account.id === from?.id && mapping.pool === poolOf(to)) {
    assign(ctx, { key }, to, "auto", cause);
  } else {
    const subject = `a session in ${projectName(ctx, { key: relaunch.folder })}`;
    logMove(ctx, { ...cause, at: ctx.now(), from: partyOf(from), to: partyOf(to), subject });
  }
}
