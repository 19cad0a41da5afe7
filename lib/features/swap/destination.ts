// Finds an account for a request that the function hook is holding, and moves the session there.

import { utimesSync } from "node:fs";
import { join } from "node:path";
import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { LOCK_WAIT_MS } from "../../accounts/logins/exclusive.ts";
import type { Cause } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { inTransaction } from "../../accounts/logins/state.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { readyHome } from "../../accounts/usage/loan.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import { noteSessionProfile } from "../../accounts/usage/session-profile.ts";
import type { FailedRequest } from "../../clients/claude/function-hooks.ts";
import { isRenewing } from "../../clients/claude/locks.ts";
import { callerProfile, credentialsPath, defaultProfile } from "../../clients/claude/profile.ts";
import { liveSessions, moveRegistration } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { leadsTo, unlessMissing } from "../../core/files.ts";
import { pollUntil } from "../../core/wait.ts";
import { PROJECT_VARIABLE } from "../../services/launch/relaunch.ts";
import { assign } from "../projects/assign.ts";
import { decide } from "../projects/decide.ts";
import { readMappings } from "../projects/mappings.ts";
import { situationOf } from "../projects/place.ts";
import { readPolicy } from "../projects/settings.ts";
import { noteMove } from "./last-move.ts";
import { SWITCH_WAIT, switchIfCapped } from "./move.ts";
import { isSamePool, knownObstacle } from "./room.ts";

export type Destination = {
  account: Account;
  /** The account that was left. Of the sessions that share a move, only the one that made it gets this. */
  left?: Account;
  /** An id of the move, the same for all the sessions that share it. */
  move?: string;
  /** The account's home, for a session that moves with its project. */
  configDir?: string;
  /** The user has made an account of another pool live, so the request must not be resent. */
  isOtherPool?: boolean;
  noRoom?: undefined;
};

export type NoDestination = { noRoom: true; freesFirst?: { account: Account; freesAt: number } };

/** Moves whatever the session may move: the default profile, its floating project, or nothing if it is pinned by name. */
export async function findDestination(
  ctx: Context,
  { model, sessionId, agentId, mayMove }: FailedRequest,
  stopped: Account,
  trigger: Cause["trigger"],
): Promise<Destination | NoDestination | undefined> {
  if (!isPinned(ctx)) {
    const { live } = readRoster(ctx);
    if (live && !isSamePool(ctx, stopped, live)) return { account: live, isOtherPool: true };
    const work = { model, sessionId, isSubagent: agentId !== undefined };
    const outcome = await switchIfCapped(ctx, { ...work, trigger, waitMs: SWITCH_WAIT });
    if (!outcome) return undefined;
    if (outcome.noRoom) return { noRoom: true, freesFirst: outcome.noRoom.freesFirst };
    const move = outcome.live.id === stopped.id ? undefined : String(outcome.liveSince);
    return { account: outcome.live, left: outcome.left, move, isOtherPool: !isSamePool(ctx, stopped, outcome.live) };
  }
  const account = (await reconcile(ctx)).accounts.find(({ id }) => id === stopped.id);
  if (!account) return undefined;
  const obstacle = knownObstacle(ctx, account, model);
  if (!obstacle) return { account };
  const project = mayMove && (await followProject(ctx, account, { model, sessionId }));
  if (project) return project;
  return { noRoom: true, freesFirst: obstacle.freesAt ? { account, freesAt: obstacle.freesAt } : undefined };
}

/** Nothing when the session was not started for a floating project, or has since been pinned outside its pool. */
async function followProject(
  ctx: Context,
  from: Account,
  { model, sessionId }: { model: string; sessionId: string },
): Promise<Destination | NoDestination | undefined> {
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
  // A client that changes its folder in the middle of a renewal does not save the new token, which ends that login.
  if (!(await pollUntil(() => !isRenewing(callerProfile(ctx), ctx.now()), LOCK_WAIT_MS))) return { noRoom: true };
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
