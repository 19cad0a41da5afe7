// /swap, which shows the accounts, and /swap <account>, which switches.

import { existsSync } from "node:fs";
import { type Account, accountHandle, accountName, unregisteredNotice } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { isPinned, sessionAccount } from "../../accounts/usage/payer.ts";
import { readMetered } from "../../accounts/usage/record.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import { accountWarnings } from "../../accounts/usage/warnings.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { findOrigin } from "../../features/handoff/session.ts";
import { requireInPool } from "../../features/projects/boundary.ts";
import { callerClaims } from "../../features/projects/claims.ts";
import { bestForSession, nameAndForce, switchFromSession, targetAccount } from "../../features/swap/manual-switch.ts";
import { describeNoRoom, findAutomaticTarget, isSamePool } from "../../features/swap/room.ts";
import { readAwaited } from "../../features/swap/wait-for-room.ts";
import { renderOverview } from "../../views/dashboard/overview.ts";
import { restart } from "./handoff.ts";
import { recentSignIn } from "./sign-in.ts";

export async function overview(ctx: Context, { sessionId }: TypedCall): Promise<TypedReply> {
  await refreshUsage(ctx, (await reconcile(ctx)).accounts, FRESHNESS.typed);
  const roster = readRoster(ctx);
  const { live, unregisteredEmail } = roster;
  const bestId = bestForSession(ctx, sessionId)?.id;
  const awaited = readAwaited(ctx, roster);
  const room = awaited && live && findAutomaticTarget(ctx, live, { model: awaited.model });
  const notices = [
    unregisteredEmail !== undefined && unregisteredNotice(unregisteredEmail),
    room && !room.account && describeNoRoom(ctx, room, awaited.model),
    recentSignIn(ctx),
  ].flatMap((notice) => notice || []);
  return { answer: renderOverview(ctx, { roster, bestId, sessionId, notices }) };
}

export async function switchTo(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const { words, sessionId } = call;
  const { name, force } = nameAndForce(words, "/swap <account> [force]");
  if (name === undefined) throw new KitError("UsageError", "Which account?", "Type: /swap <account> [force]");
  const target = await targetAccount(ctx, name, sessionId);
  if (sessionId && isPinned(ctx) && !force) {
    return { answer: await repin(ctx, call, target) };
  }
  return { answer: await switchFromSession(ctx, target, { force, sessionId }) };
}

/** In a pinned session, `/swap <account>` moves that session and no other. */
async function repin(ctx: Context, call: TypedCall, target: Account): Promise<string> {
  const [name, handle] = [accountName(target), accountHandle(target)];
  if (sessionAccount(ctx, readRoster(ctx))?.id === target.id) return `This session is already on ${name}.`;
  const origin = findOrigin(ctx, call);
  requireInPool(ctx, callerClaims(ctx, origin.sessionId, origin.folder), target);
  const hasConversation = origin.transcript !== undefined && existsSync(origin.transcript);
  if (!origin.launcher || !hasConversation) {
    const resume = hasConversation ? ` -- --resume ${origin.sessionId}` : "";
    const { live } = readRoster(ctx);
    const isInPool = !live || isSamePool(ctx, live, target);
    const others = isInPool ? `\nTo switch the unpinned sessions, type: /swap ${handle} force` : "";
    throw new KitError(
      "SwitchError",
      "This session is pinned to its account, so a swap would not move it.",
      `To continue it on ${name}, exit and run: cswap run ${handle}${resume}${others}`,
    );
  }
  const warnings = accountWarnings(readMetered(ctx, target), ctx.now());
  return [await restart(ctx, origin, [String(target.number), "now"]), ...warnings].join("\n");
}
