import { unregisteredNotice } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import type { Context } from "../../core/context.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { bestForSession } from "../../features/swap/manual-switch.ts";
import { describeNoRoom, findAutomaticTarget } from "../../features/swap/room.ts";
import { readAwaited } from "../../features/swap/wait-for-room.ts";
import { renderOverview } from "../../views/dashboard/overview.ts";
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
