import { unregisteredNotice } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { allSessions, describeSessions } from "../../accounts/logins/sessions.ts";
import { renderBoard } from "../../accounts/usage/cards.ts";
import { withUsage } from "../../accounts/usage/record.ts";
import type { Context } from "../../core/context.ts";
import { withoutColour } from "../../core/text.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { answerColumns } from "../../core/typed-command.ts";
import { readAwaited } from "../../features/swap/awaited.ts";
import { describeNoRoom, findRefuge } from "../../features/swap/room.ts";
import { recentSignIn } from "../../features/swap/sign-in-news.ts";
import { bestForSession, refreshFigures } from "../../features/swap/target.ts";

export default async function dashboard(ctx: Context, { sessionId }: TypedCall): Promise<TypedReply> {
  await refreshFigures(ctx, (await reconcile(ctx)).accounts);
  const roster = readRoster(ctx);
  const { accounts, live, unregisteredEmail } = roster;
  const bestId = bestForSession(ctx, sessionId)?.id;
  const view = { now: ctx.now(), columns: answerColumns(ctx), paint: withoutColour, liveId: live?.id, bestId };
  const sessions = allSessions(ctx, roster);
  const awaited = readAwaited(ctx, roster);
  const room = awaited && live && findRefuge(ctx, live, { model: awaited.model });
  const parts = [
    accounts[0] ? `Accounts\n${renderBoard(withUsage(ctx, accounts), view)}` : "No accounts yet.",
    unregisteredEmail !== undefined && unregisteredNotice(unregisteredEmail),
    room && !room.account && describeNoRoom(ctx, room, awaited.model),
    recentSignIn(ctx),
    sessions[0] && describeSessions(ctx, roster, sessions, sessionId),
    "/swap <account> or /swap best switches, /swap add signs in, /swap help lists the rest.",
  ];
  return { answer: parts.filter(Boolean).join("\n\n") };
}
