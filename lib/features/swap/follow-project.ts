// Moves an open session of an `auto` project to another account's home, while the function hook holds its request.
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { inTransaction } from "../../accounts/logins/state.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { readyHome } from "../../accounts/usage/loan.ts";
import { noteSessionProfile } from "../../accounts/usage/session-profile.ts";
import { callerProfile, credentialsPath, defaultProfile } from "../../clients/claude/profile.ts";
import { liveSessions, moveRegistration } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { leadsTo, unlessMissing } from "../../core/files.ts";
import { PROJECT_VARIABLE } from "../../services/launch/relaunch.ts";
import { assign } from "../projects/assign.ts";
import { decide } from "../projects/decide.ts";
import { readMappings } from "../projects/mappings.ts";
import { situationOf } from "../projects/place.ts";
import { readPolicy } from "../projects/settings.ts";
import { noteMove } from "./last-move.ts";
import type { Full, Place } from "./resend.ts";

/** Nothing when the session was not started for an `auto` project, or has since been pinned outside its pool. */
export async function followProject(
  ctx: Context,
  from: Account,
  { model, sessionId }: { model: string; sessionId: string },
): Promise<Place | Full | undefined> {
  const key = ctx.env[PROJECT_VARIABLE];
  if (!key || !sharesConversations(ctx, from)) return undefined;
  // Sessions that are refused together take turns, and the later ones find the project moved.
  const decision = inTransaction(ctx, () => {
    const mapping = readMappings(ctx)[key];
    const situation = mapping?.mode === "auto" ? situationOf(ctx, mapping) : undefined;
    if (!situation?.pools.includes(poolOf(from))) return undefined;
    const accounts = situation.accounts.filter(({ account }) => sharesConversations(ctx, account));
    const current = accounts.find((one) => one === situation.current);
    const made = decide({ ...situation, accounts, current }, readPolicy(ctx, { model }));
    if (made.action === "move") assign(ctx, { key }, made.account, "auto", { trigger: "project", reason: made.reason });
    return made;
  });
  if (!decision) return undefined;
  if (decision.action === "stuck") return { noRoom: true };
  if (decision.action === "wait") return { noRoom: true, freesFirst: decision };
  const { account, action } = decision;
  const home = await readyHome(ctx, account);
  // The client reads a login again only when its file's time differs, and one switch can give two homes the same.
  unlessMissing(() => utimesSync(credentialsPath(home), new Date(ctx.now()), new Date(ctx.now())));
  const session = liveSessions(callerProfile(ctx)).find((one) => one.sessionId === sessionId);
  if (session) {
    moveRegistration(session, home);
    noteMove(ctx, accountName(from), accountName(account), session.pid);
  }
  noteSessionProfile(ctx, sessionId, home, ctx.env);
  return { account, left: action === "move" ? from : undefined, move: `${from.id} ${account.id}`, configDir: home.dir };
}

// An adopted folder may keep transcripts of its own, and a conversation must not be split between two files.
function sharesConversations(ctx: Context, account: Account): boolean {
  return !account.adopted || leadsTo(join(homeOf(account).dir, "projects"), join(defaultProfile(ctx).dir, "projects"));
}
