// What happens when no account has room. A held request waits in place. For a turn that has ended, the user is told
// when there will be room, and a follow-up or a background task switches then.
import { accountHandle, accountName } from "../../accounts/logins/account.ts";
import { LOCK_WAIT_MS } from "../../accounts/logins/exclusive.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { type Roster, readRoster } from "../../accounts/logins/roster.ts";
import { inTransaction, readFact, writeFact } from "../../accounts/logins/state.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import { isSameOrNoReset } from "../../accounts/usage/usage.ts";
import type { FailedRequest } from "../../clients/claude/function-hooks.ts";
import { isDriven } from "../../clients/claude/hook-protocol.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { readUserSettings } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { joined } from "../../core/text.ts";
import { formatUpcoming, MINUTE, SECOND } from "../../core/time.ts";
import { type Notification, notify } from "../../os/notify.ts";
import { type Destination, findDestination, type NoDestination } from "./destination.ts";
import { answer } from "./function-hooks.ts";
import { describeInterruption, type Interruption, type SwitchOutcome, switchIfCapped } from "./move.ts";
import { describeNoRoom, describeRoom, findRoom, knownObstacle, liftGuesses, type NoRoom } from "./room.ts";
import { MAX_WAIT_MINUTES, RESUME_AFTER_RESET } from "./settings.ts";
import { scheduleStep } from "./wake.ts";

export type Wait = { noRoom: NoRoom; interruption: Interruption; model?: string; sessionId?: string };

// The user may switch, unblock or add an account meanwhile, and timers stand still while the machine sleeps.
const LOOK_EVERY = 2 * SECOND;
// A request that arrives just before the reset, by the server's clock, would block the account for minutes more.
const RESET_MARGIN = 3 * SECOND;

/** Whether work that found no room goes on by itself. It does not if the client's automatic continue is off. */
export function resumesAfterReset(ctx: Context): boolean {
  return (
    readSetting(ctx, RESUME_AFTER_RESET) && readUserSettings(callerProfile(ctx)).autoContinueAtUsageLimit !== false
  );
}

/** Waits for as long as an account is due to free up in time. Nothing if none is, or the session does not wait. */
export async function waitInPlace(
  ctx: Context,
  request: FailedRequest,
  interruption: Interruption,
): Promise<Destination | undefined> {
  // A headless run kills its StopFailure hook as it exits, so the user is told while the request is still held.
  if (isDriven(ctx) && !isPinned(ctx) && (await interruption.settle?.()) !== false) {
    const choice = findRoom(ctx, interruption.account, request.model);
    if (!choice.account) await scheduleResume(ctx, { noRoom: choice, interruption, model: request.model });
  }
  if (isDriven(ctx) || request.autoContinue === false || !resumesAfterReset(ctx)) return undefined;
  // An unconfirmed limit may be a slowdown. The client knows which, and says so once the refusal is let through.
  if ((await interruption.settle?.()) === false) return undefined;
  const deadline = request.firstSentAt + readSetting(ctx, MAX_WAIT_MINUTES) * MINUTE;
  let found = await findDestination(ctx, request, interruption.account, "cap");
  let shown: string | undefined;
  while (found?.noRoom) {
    const { freesFirst } = found;
    if (!freesFirst || freesFirst.freesAt > deadline) {
      // A guess is no reason to stop, so the accounts that only a guess keeps out are tried, once each.
      if (!liftGuesses(ctx, request.model, (at) => at < request.firstSentAt)) return undefined;
      found = await findDestination(ctx, request, interruption.account, "cap");
      continue;
    }
    const waiting = describeWait(ctx, request, interruption, freesFirst);
    if (waiting !== shown) await answer(ctx, { waiting });
    if (!shown && !isPinned(ctx)) {
      const body = describeInterruption(interruption, describeRoom(ctx, interruption.account, request.model));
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
    found = await findDestination(ctx, request, interruption.account, "reset");
  }
  return found;
}

function describeWait(
  ctx: Context,
  { model, agentId }: FailedRequest,
  interruption: Interruption,
  { account, freesAt }: NonNullable<NoDestination["freesFirst"]>,
): string {
  const when = `for ${accountName(account)} until ${formatUpcoming(freesAt, ctx.now())}.`;
  // Esc does not reach a subagent that runs in the background.
  const wait = agentId ? `A subagent is waiting ${when} To stop it: /tasks` : `Waiting ${when} Esc stops.`;
  const other = isPinned(ctx) ? findRoom(ctx, interruption.account, model).account : undefined;
  return joined(" ", [interruption.cause, wait, other && `Then /swap ${accountHandle(other)} moves this session.`]);
}

/** Makes each tick look for room from now on. Sessions that are stopped together cause one notification. */
async function noteNoRoom(
  ctx: Context,
  { model, freesAt }: { model?: string; freesAt?: number },
  notification: Notification,
): Promise<void> {
  const isNews = inTransaction(ctx, () => {
    const roster = readRoster(ctx);
    const known = readAwaited(ctx, roster);
    writeFact(ctx, FACT, { liveSince: roster.liveSince, model, freesAt } satisfies AwaitedReset);
    return !known || !isSameOrNoReset(known.freesAt, freesAt);
  });
  if (isNews) await notify(ctx, notification);
}

export async function scheduleResume(ctx: Context, { noRoom, interruption, model, sessionId }: Wait): Promise<void> {
  const freesAt = noRoom.freesFirst?.freesAt;
  const body = describeInterruption(interruption, describeNoRoom(ctx, noRoom, model));
  await noteNoRoom(ctx, { model, freesAt }, { title: "Claude has stopped", body });
  const now = ctx.now();
  if (sessionId && freesAt !== undefined && freesAt - now <= readSetting(ctx, MAX_WAIT_MINUTES) * MINUTE) {
    scheduleStep(ctx, sessionId, {
      next: "reset",
      dueAt: freesAt,
      cappedId: interruption.account.id,
      model,
      stoppedAt: now,
    });
  }
}

/** A background task, for waits that are too long to keep a process for, or whose session has ended. */
export default async function moveAtReset(ctx: Context): Promise<void> {
  const awaited = readAwaited(ctx, readRoster(ctx));
  if (awaited) await moveIfRoom(ctx, awaited.model);
}

export async function moveIfRoom(ctx: Context, model: string | undefined): Promise<SwitchOutcome | undefined> {
  if (!readSetting(ctx, INSTANT_SWAP)) return undefined;
  const roster = await reconcile(ctx);
  // The user has switched to this capped account since the wait began, so it stays live.
  if (!readAwaited(ctx, roster) && roster.live && knownObstacle(ctx, roster.live, model)) return undefined;
  const outcome = await switchIfCapped(ctx, { model, trigger: "reset", waitMs: LOCK_WAIT_MS });
  if (!outcome || outcome.noRoom) return outcome;
  writeFact(ctx, FACT, undefined);
  if (outcome.left) {
    const body = `It has room now, so your sessions have moved to it from ${accountName(outcome.left)}.`;
    await notify(ctx, { title: `Switched to ${accountName(outcome.live)}`, body });
  }
  return outcome;
}

/** The limit that left the default profile with nowhere to go. While it is on record, every tick looks for room. */
export type AwaitedReset = { liveSince: number; model?: string; freesAt?: number };

const FACT = "awaited-room";

/** Any later switch ends the wait, because the user may have chosen that account. */
export function readAwaited(ctx: Context, roster: Roster): AwaitedReset | undefined {
  const awaited = readFact<AwaitedReset>(ctx, FACT);
  return awaited?.liveSince === roster.liveSince ? awaited : undefined;
}
