// With no room anywhere: say when there will be, and move when there is.
import { accountHandle, accountName } from "../../accounts/logins/account.ts";
import { LOCK_WAIT_MS } from "../../accounts/logins/exclusive.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { accountById, type Roster, readRoster } from "../../accounts/logins/roster.ts";
import { inTransaction, readFact, writeFact } from "../../accounts/logins/state.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import { isSameReset } from "../../accounts/usage/usage.ts";
import type { FailedRequest } from "../../clients/claude/function-hooks.ts";
import { isDriven } from "../../clients/claude/hook-protocol.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { readUserSettings } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { formatUpcoming, MINUTE, SECOND } from "../../core/time.ts";
import { type Notification, notify } from "../../os/notify.ts";
import { type Destination, findDestination, type NoDestination } from "./destination.ts";
import { answer } from "./function-hooks.ts";
import { describeStoppage, moveOn, type Outcome, type Stoppage } from "./move.ts";
import { describeNoRoom, describeRoom, findRoom, isSamePool, knownObstacle, type NoRoom } from "./room.ts";
import { MAX_WAIT_MINUTES, RESUME_AFTER_RESET } from "./settings.ts";
import { permitWake, postpone, type Stall, wake } from "./wake.ts";

export type Wait = { noRoom: NoRoom; stoppage: Stoppage; model?: string; sessionId?: string };

// The user may switch, unblock or add an account meanwhile, and timers stand still while the machine sleeps.
const LOOK_EVERY = 2 * SECOND;
// A request that beats the server's clock to the reset would block the account for minutes more.
const RESET_MARGIN = 3 * SECOND;

/** Whether work that found no room goes on by itself. A user who has told the client not to has told the kit too. */
export function resumesAfterReset(ctx: Context): boolean {
  return (
    readSetting(ctx, RESUME_AFTER_RESET) && readUserSettings(callerProfile(ctx)).autoContinueAtUsageLimit !== false
  );
}

/** Waits for as long as an account is due to free up in time. Nothing if none is, or the session does not wait. */
export async function waitInPlace(
  ctx: Context,
  request: FailedRequest,
  stoppage: Stoppage,
): Promise<Destination | undefined> {
  if (isDriven(ctx) || request.autoContinue === false || !resumesAfterReset(ctx)) return undefined;
  // A limit that nothing confirms may be a slowdown. The client knows which, and says so once the refusal is let through.
  if ((await stoppage.settle?.()) === false) return undefined;
  const deadline = request.firstSentAt + readSetting(ctx, MAX_WAIT_MINUTES) * MINUTE;
  let found = await findDestination(ctx, request, stoppage.account, "cap");
  let shown: string | undefined;
  while (found?.noRoom) {
    const { freesFirst } = found;
    if (!freesFirst || freesFirst.freesAt > deadline) return undefined;
    const waiting = describeWait(ctx, request, stoppage, freesFirst);
    if (waiting !== shown) await answer(ctx, { waiting });
    if (!shown && !isPinned(ctx)) {
      const body = describeStoppage(stoppage, describeRoom(ctx, stoppage.account, request.model));
      await noteNoRoom(
        ctx,
        { model: request.model, freesAt: freesFirst.freesAt },
        { title: "Claude is waiting", body },
      );
    }
    shown = waiting;
    const left = freesFirst.freesAt - ctx.now();
    await Bun.sleep(left > 2 * LOOK_EVERY ? LOOK_EVERY : Math.max(0, left) + RESET_MARGIN);
    // The machine may have slept through the reset, and the user no longer expects the work to go on.
    if (ctx.now() > deadline + MINUTE) return undefined;
    await reconcile(ctx);
    found = await findDestination(ctx, request, stoppage.account, "reset");
  }
  return found;
}

function describeWait(
  ctx: Context,
  { model, agentId }: FailedRequest,
  stoppage: Stoppage,
  { account, freesAt }: NonNullable<NoDestination["freesFirst"]>,
): string {
  const when = `for ${accountName(account)} until ${formatUpcoming(freesAt, ctx.now())}.`;
  // Esc does not reach a subagent that runs in the background.
  const wait = agentId ? `A subagent is waiting ${when} To stop it: /tasks` : `Waiting ${when} Esc stops.`;
  const other = isPinned(ctx) ? findRoom(ctx, stoppage.account, model).account : undefined;
  return [stoppage.cause, wait, other && `Then /swap ${accountHandle(other)} moves this session.`]
    .filter(Boolean)
    .join(" ");
}

/** Has the tick look for room from now on. Sessions that are stopped together cause one notification. */
export async function noteNoRoom(
  ctx: Context,
  { model, freesAt }: { model?: string; freesAt?: number },
  notification: Notification,
): Promise<void> {
  const isNews = inTransaction(ctx, () => {
    const roster = readRoster(ctx);
    const known = readAwaited(ctx, roster);
    writeAwaited(ctx, { liveSince: roster.liveSince, model, freesAt });
    return !known || !(known.freesAt === freesAt || isSameReset(known.freesAt, freesAt));
  });
  if (isNews) await notify(ctx, notification);
}

export async function awaitRoom(ctx: Context, { noRoom, stoppage, model, sessionId }: Wait): Promise<void> {
  const freesAt = noRoom.freesFirst?.freesAt;
  const body = describeStoppage(stoppage, describeNoRoom(ctx, noRoom, model));
  await noteNoRoom(ctx, { model, freesAt }, { title: "Claude has stopped", body });
  const now = ctx.now();
  if (sessionId && freesAt !== undefined && freesAt - now <= readSetting(ctx, MAX_WAIT_MINUTES) * MINUTE) {
    postpone(ctx, sessionId, { next: "reset", dueAt: freesAt, cappedId: stoppage.account.id, model, stoppedAt: now });
  }
}

/** A chore, for waits that are too long for a process to sit out, or whose session has ended. */
export default async function moveAtReset(ctx: Context): Promise<void> {
  const awaited = readAwaited(ctx, readRoster(ctx));
  if (awaited) await moveIfRoom(ctx, awaited.model);
}

export async function resumeAfterReset(
  ctx: Context,
  sessionId: string,
  stall: Extract<Stall, { next: "reset" }>,
): Promise<void> {
  const outcome = await moveIfRoom(ctx, stall.model);
  if (!outcome || outcome.noRoom || !resumesAfterReset(ctx)) return;
  const { live, liveSince } = outcome;
  const capped = accountById(ctx, stall.cappedId);
  // On the account that stopped it, the client carries on by itself, or has asked the user whether to.
  if (!capped || live.id === capped.id || !isSamePool(ctx, capped, live)) return;
  // The machine may have slept through the reset.
  if (ctx.now() - stall.stoppedAt > (readSetting(ctx, MAX_WAIT_MINUTES) + 1) * MINUTE) return;
  if (permitWake(ctx, sessionId, `switch ${liveSince}`) !== "granted") return;
  await wake(ctx, sessionId, `${accountName(live)} has room again and is now in use.`);
}

async function moveIfRoom(ctx: Context, model: string | undefined): Promise<Outcome | undefined> {
  if (!readSetting(ctx, INSTANT_SWAP)) return undefined;
  const roster = await reconcile(ctx);
  // Once the user has chosen an account, it is not for the kit to leave it.
  if (!readAwaited(ctx, roster) && roster.live && knownObstacle(ctx, roster.live, model)) return undefined;
  const outcome = await moveOn(ctx, { model, trigger: "reset", waitMs: LOCK_WAIT_MS });
  if (!outcome || outcome.noRoom) return outcome;
  writeAwaited(ctx, undefined);
  if (outcome.left) {
    const body = `It has room now, so your sessions have moved to it from ${accountName(outcome.left)}.`;
    await notify(ctx, { title: `Switched to ${accountName(outcome.live)}`, body });
  }
  return outcome;
}

// The limit that left the default profile with nowhere to go. While it stands, every tick looks for room.

export type Awaited = { liveSince: number; model?: string; freesAt?: number };

const FACT = "awaited-room";

/** Any switch since, the user's own above all, ends the wait. */
export function readAwaited(ctx: Context, roster: Roster): Awaited | undefined {
  const awaited = readFact<Awaited>(ctx, FACT);
  return awaited?.liveSince === roster.liveSince ? awaited : undefined;
}

export function writeAwaited(ctx: Context, awaited: Awaited | undefined): void {
  writeFact(ctx, FACT, awaited);
}
