// Works out which account served a request, since the live account may have changed after it was sent.

import type { Account } from "../../accounts/logins/account.ts";
import { LOCK_WAIT_MS } from "../../accounts/logins/exclusive.ts";
import { type Move, readPendingSwitch, readSwitches } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { isPinned, sessionAccount } from "../../accounts/usage/payer.ts";
import { readUsage } from "../../accounts/usage/record.ts";
import type { FailedRequest } from "../../clients/claude/function-hooks.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import {
  awaitLastRequest,
  type LastRequest,
  runsOnToken,
  sentNoEarlierThan,
} from "../../clients/claude/last-request.ts";
import { isSameLimit, type Refusal } from "../../clients/claude/limits.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { readLoginBesideItem } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { pollFor } from "../../core/wait.ts";
import { loginCacheMs, usesKeychain } from "../../os/keychain.ts";

/** A refusal is recorded only when certain: a block on the wrong account could keep it out of use for a week. */
type Served = { account: Account; isCertain: boolean };

type AccountChange = { at: number; from: Account; to?: Account };

export const TRANSCRIPT_WAIT = 2 * SECOND;

// A switch is logged once it is complete, so one logged this soon after a request left may have come first.
const SENT_WITHIN = SECOND;
// A refusal comes before any of the reply, so it arrives at most this long after the request left.
const REFUSED_WITHIN = MINUTE;
// The client takes a second or two to notice that the config names another account.
const NAMED_WITHIN = 5 * SECOND;

/** Whether the session brought a token of its own, so that its errors and replies say nothing about this login. */
export async function bypassesLogin(account: Account, input: HookInput, waitMs: number): Promise<boolean> {
  const path = input.transcript_path;
  if (account.kind !== "login" || !path) return false;
  return (await pollFor(() => runsOnToken(path), waitMs)) ?? false;
}

/** The session's account, unless it cannot reach the keychain and runs on a sign-in of its own in the file beside it. */
export function accountInUse(ctx: Context, roster: Roster): Account | undefined {
  const account = sessionAccount(ctx, roster);
  const beside = account?.login.presence === "unreadable" ? readLoginBesideItem(ctx, callerProfile(ctx)) : undefined;
  return beside?.form === "renewable" ? undefined : account;
}

/** The accounts, once any switch that has begun is in the log. A client can use the new login before then. */
export async function settledRoster(ctx: Context): Promise<Roster> {
  return await reconcile(ctx, !isPinned(ctx) && readPendingSwitch(ctx) ? LOCK_WAIT_MS : undefined);
}

/** The accounts, and the one that the failed session now uses. Nothing if the failure is no registered login's. */
export async function failedLogin(
  ctx: Context,
  input: HookInput,
): Promise<{ roster: Roster; current: Account } | undefined> {
  const roster = await settledRoster(ctx);
  const current = accountInUse(ctx, roster);
  return current && !(await bypassesLogin(current, input, TRANSCRIPT_WAIT)) ? { roster, current } : undefined;
}

/** Who refused the calling session's request. It waits for the transcript only if there was a switch meanwhile. */
export async function whoRefused(ctx: Context, roster: Roster, current: Account, input: HookInput): Promise<Served> {
  const sentAfter = Math.max(ctx.now() - REFUSED_WITHIN, sentNoEarlierThan(input), resentAt(ctx, input));
  const [first] = changesSince(ctx, roster, sentAfter);
  if (!first) return { account: current, isCertain: true };
  const request = await awaitLastTry(ctx, input, TRANSCRIPT_WAIT);
  if (!request) return { account: first.from, isCertain: false };
  const served = whoServed(ctx, roster, current, request);
  return corroborate(ctx, served, changesSince(ctx, roster, request.sentAfter), request.refusal);
}

/** The same for a request that the function hook has timed. `switchedAt` is the last switch that it may have missed. */
export function whoWasSent(
  ctx: Context,
  roster: Roster,
  current: Account,
  { sentAt, movedAt = 0, attempts = 1 }: FailedRequest,
  refusal: Refusal | undefined,
): Served & { switchedAt?: number } {
  if (movedAt > sentAt - loginCachedFor(ctx)) return { account: current, isCertain: false, switchedAt: movedAt };
  const changes = changesSince(ctx, roster, sentAt);
  // Each of the client's own retries reads the login again.
  const served = attribute(changes, current, { sentAfter: sentAt, sentAt: attempts > 1 ? ctx.now() : sentAt });
  return { ...corroborate(ctx, served, changes, refusal), switchedAt: changes.at(-1)?.at };
}

// A client that is suspended, or waits for a hook or a renewal, reads its login long after the request began. So an
// account that has been left since is charged only if the refusal ends when that account's own window is known to.
function corroborate(ctx: Context, served: Served, changes: AccountChange[], refusal: Refusal | undefined): Served {
  if (!changes.some(({ from }) => from.id === served.account.id)) return served;
  const known = refusal && readUsage(ctx, served.account.id).windows.find((window) => isSameLimit(window, refusal));
  // A refusal gives its reset in whole seconds.
  const isOwnReset = Math.abs((known?.resetsAt ?? Infinity) - (refusal?.resetsAt ?? 0)) < SECOND;
  return { ...served, isCertain: served.isCertain && isOwnReset };
}

/** A resend leaves no row in the transcript. Without this note, the request would seem to predate the switch. */
export function noteResend(ctx: Context, agentOrSessionId: string, loan: string | undefined): void {
  writeNote(ctx, "resend", agentOrSessionId, { at: ctx.now(), loan });
}

/** `loan` identifies the borrowed token that the request was resent with, if a new one was the reason. */
export function lastResend(ctx: Context, agentOrSessionId: string): { at: number; loan?: string } | undefined {
  return readNote(ctx, "resend", agentOrSessionId);
}

function resentAt(ctx: Context, input: HookInput): number {
  return lastResend(ctx, input.agent_id ?? input.session_id)?.at ?? 0;
}

/** The transcript's last request, dated by its last resend if it had any. */
export async function awaitLastTry(ctx: Context, input: HookInput, waitMs: number): Promise<LastRequest | undefined> {
  const request = await awaitLastRequest(input, waitMs);
  const sentAfter = resentAt(ctx, input);
  return request && sentAfter > request.sentAfter ? { sentAfter, refusal: request.refusal } : request;
}

export function whoServed(ctx: Context, roster: Roster, current: Account, request: LastRequest): Served {
  const { sentAfter, organizationUuid } = request;
  const mayBeOldName = changesSince(ctx, roster, sentAfter - NAMED_WITHIN).some(
    ({ at, from }) => at < sentAfter && from.organizationUuid === organizationUuid,
  );
  // The name follows the config file, which is not cached as a keychain item is.
  const trusted = mayBeOldName || usesKeychain(ctx) ? { ...request, organizationUuid: undefined } : request;
  return attribute(changesSince(ctx, roster, sentAfter), current, trusted);
}

/** `changes` are the switches, oldest first, that the client may not have seen when it chose its token. */
export function attribute(changes: AccountChange[], current: Account, request: LastRequest): Served {
  const [first] = changes;
  if (!first) return { account: current, isCertain: true };
  const racing = changes.filter(({ at }) => at <= (request.sentAt ?? request.sentAfter) + SENT_WITHIN);
  const isNamed = (account: Account): boolean => account.organizationUuid === request.organizationUuid;
  // The transcript can lag behind a switch, so it proves only that the client had seen one.
  const seen = (racing[0] ? racing : changes).at(-1)?.to;
  // An account that was left and then returned to may be named from its earlier turn.
  const isAmbiguous = changes.some(({ from }, index) => isNamed(from) && (from !== seen || index < racing.length));
  if (seen && isNamed(seen) && !isAmbiguous) return { account: seen, isCertain: true };
  return { account: first.from, isCertain: racing.length === 0 };
}

/** This long after a switch, a session has surely read its login again. The cache's length is known only roughly. */
export function loginCachedFor(ctx: Context): number {
  return Math.ceil((loginCacheMs(ctx) * 7) / 6);
}

function changesSince(ctx: Context, roster: Roster, sentAfter: number): AccountChange[] {
  if (isPinned(ctx)) return [];
  const since = sentAfter - loginCachedFor(ctx);
  const find = (party: Move["from"]): Account | undefined => roster.accounts.find(({ id }) => id === party?.id);
  return readSwitches(ctx, { since })
    .reverse()
    .flatMap(({ at, from, to }) => {
      const account = find(from);
      return account ? [{ at, from: account, to: find(to) }] : [];
    });
}
