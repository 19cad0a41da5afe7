// The main route past a limit or a dead login. The function hook holds a failed request back and asks here whether to
// send it again. A failure that is let through ends the turn and reaches on-failure.ts.

import { type Account, accountName, needsRelogin } from "../../accounts/logins/account.ts";
import { readMoves } from "../../accounts/logins/moves.ts";
import { requireKeychain } from "../../accounts/logins/reconcile.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { freshenLoan, hadLoan, loanId } from "../../accounts/usage/loan.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import { readUsage, updateUsage } from "../../accounts/usage/record.ts";
import { FRESHNESS, PROBE_INTERVAL, refreshUsage } from "../../accounts/usage/refresh.ts";
import { activeBlocks, appliesTo, windowsFor, withBlock, withRefusal } from "../../accounts/usage/usage.ts";
import { FailedRequest, type FailedRequestReply, isRejection, refusalOf } from "../../clients/claude/function-hooks.ts";
import { RUNNER_VARIABLE } from "../../clients/claude/hook-protocol.ts";
import { runsOnToken } from "../../clients/claude/last-request.ts";
import { DECLINED_ADVICE, isWrongAccount, type Refusal } from "../../clients/claude/limits.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { parseJson } from "../../core/json.ts";
import { readSetting } from "../../core/settings.ts";
import { onSignals } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import { pollFor } from "../../core/wait.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { spreadCap } from "../../services/remote/machines.ts";
import { brokenClaim, describeClaim } from "../projects/boundary.ts";
import { recordedClaims } from "../projects/claims.ts";
import {
  accountInUse,
  lastResend,
  loginCachedFor,
  noteResend,
  settledRoster,
  TRANSCRIPT_WAIT,
  whoWasSent,
} from "./attribution.ts";
import { findDestination } from "./destination.ts";
import { answer } from "./function-hooks.ts";
import { announceSwap, describeInterruption, type Interruption, interruptionByLimit, recordRejection } from "./move.ts";
import { isSamePool } from "./room.ts";
import { waitInPlace } from "./wait-for-room.ts";

// For requests that cross another session's switch.
const SPARE_RESENDS = 3;
// The notification and the probe wait this long, so that they do not slow the resend down.
const HEAD_START_MS = 200;
// On a team seat the hook learns the status from a one-token request, which the client tries three times. If the failed
// request was itself retried, only a rejected login is of interest, and that answer comes at once.
const STATUS_WAIT = 15 * SECOND;
const STATUS_WAIT_AFTER_RETRIES = 2 * SECOND;
// By then the account may be probed again. If the limit is real and still unconfirmed, it costs one more resend.
const UNCONFIRMED_BLOCK = PROBE_INTERVAL;

export async function onFailedRequest(ctx: Context, input: string): Promise<void> {
  if (input === "") return;
  const request = parseJson(FailedRequest, input);
  if (!request) throw new Error("The input did not describe a failed request. Run /reload-plugins in the session.");
  // The headless runner moves its sessions itself.
  if (ctx.env[RUNNER_VARIABLE] || request.hasOwnToken || !readSetting(ctx, INSTANT_SWAP)) return;
  if (isWrongAccount(request.message ?? "")) return await answer(ctx, { line: DECLINED_ADVICE, resend: false });
  try {
    await decide(ctx, request);
  } catch (error) {
    await answer(ctx, {
      line: `The account could not be switched. ${redactSecrets(describeError(error))}`,
      resend: false,
    });
    throw error;
  }
}

async function decide(ctx: Context, request: FailedRequest): Promise<void> {
  const refusal = refusalOf(ctx, request);
  if (!refusal && !isRejection(request) && request.status !== undefined) return;
  const roster = await settledRoster(ctx);
  const current = accountInUse(ctx, roster);
  if (!current || request.resends >= mostResends(ctx, roster, request)) return;
  const { account, isCertain, switchedAt } = whoWasSent(ctx, roster, current, request, refusal);
  const hasLeftPool = !isSamePool(ctx, account, current);
  // After a switch, a one-token request may go to the new account, so the request itself is resent instead.
  if (!refusal && request.status === undefined && switchedAt !== undefined) {
    if (hasLeftPool) return await stayInPool(ctx, request, current);
    await awaitKeychain(ctx, request, current, switchedAt);
    return await resend(ctx, request, {});
  }
  // The client wipes a login that it cannot renew, and then fails without asking the model.
  if (!refusal && !isRejection(request) && !needsRelogin(current, ctx.now())) {
    const askWithinMs = request.attempts === 1 ? STATUS_WAIT : STATUS_WAIT_AFTER_RETRIES;
    return request.isUnexplained && current.kind !== "apiKey" ? await answer(ctx, { askWithinMs }) : undefined;
  }
  if (await mayBeOnKey(ctx, request, current, refusal ? 0 : TRANSCRIPT_WAIT)) return;
  await requireKeychain(ctx, roster);

  await awaitKeychain(ctx, request, current, switchedAt);
  if (!isCertain || (!refusal && account.id !== current.id)) {
    if (hasLeftPool) return await stayInPool(ctx, request, current);
    const cause = refusal && account.id !== current.id ? interruptionByLimit(account, refusal).cause : undefined;
    const line = cause && `${cause} Switched to ${accountName(current)}.`;
    return await resend(ctx, request, { line, move: String(roster.liveSince) });
  }
  if (refusal) return await leaveLimit(ctx, request, account, refusal);
  if (isPinned(ctx) && hadLoan(ctx, roster, current) && (await resendOnNewLoan(ctx, request, current))) return;
  await carryOn(ctx, request, await recordRejection(ctx, account, true));
}

// Each account can refuse once before a wait and once after it. A switch by hand can cost two more tries: one that
// crosses it, and one on the account that it chose.
function mostResends(ctx: Context, { accounts }: Roster, { firstSentAt }: FailedRequest): number {
  const byHand = readMoves(ctx, { since: firstSentAt }).filter(({ trigger }) => trigger === "manual");
  // With a keychain, each refusal can be followed by one of the cached login.
  return (usesKeychain(ctx) ? 4 : 2) * (accounts.length + byHand.length) + SPARE_RESENDS;
}

// A key from apiKeyHelper shows only in the transcript.
async function mayBeOnKey(ctx: Context, request: FailedRequest, account: Account, waitMs: number): Promise<boolean> {
  const look = (): boolean | undefined => {
    const transcript = findTranscript(callerProfile(ctx), request.sessionId, request.cwd);
    return transcript === undefined ? undefined : runsOnToken(transcript);
  };
  // If the transcript does not say, a limit counts as the login's, since a key has none. A rejection may be the key's.
  return account.kind === "login" && ((await pollFor(look, waitMs)) ?? waitMs > 0);
}

// A request that left after the switch and was refused has probably met the cached login, so the next one would too.
async function awaitKeychain(
  ctx: Context,
  { sentAt }: FailedRequest,
  account: Account,
  switchedAt?: number,
): Promise<void> {
  if (!usesKeychain(ctx) || switchedAt === undefined || switchedAt > sentAt) return;
  await answer(ctx, { waiting: `Waiting for Claude Code to read the login of ${accountName(account)}. Esc stops.` });
  await Bun.sleep(Math.max(0, switchedAt + loginCachedFor(ctx) - ctx.now()));
}

/** False when the account's newest token has been rejected too, or there is none: the login is then dead. */
async function resendOnNewLoan(ctx: Context, request: FailedRequest, lender: Account): Promise<boolean> {
  const tried = request.resends > 0 ? lastResend(ctx, request.agentId ?? request.sessionId)?.loan : undefined;
  const account = await freshenLoan(ctx, lender);
  if (!account || loanId(account) === tried) return false;
  await resend(ctx, request, {}, loanId(account));
  return true;
}

async function leaveLimit(ctx: Context, request: FailedRequest, account: Account, refusal: Refusal): Promise<void> {
  const { model } = request;
  const at = ctx.now();
  updateUsage(ctx, account.id, (usage) => {
    if (refusal.kind !== "model") return withRefusal(usage, refusal, at);
    // The hook sees no meter for a model's own limit, so only a probe's figures can confirm one.
    const full = windowsFor(usage, model, at).find(({ kind, percent }) => kind === "model" && percent >= 100);
    const until = full?.resetsAt ?? at + UNCONFIRMED_BLOCK;
    return withBlock(usage, { kind: "model", model: refusal.model, at, until, isGuess: !full?.resetsAt || undefined });
  });
  const isConfirmed = (): boolean =>
    activeBlocks(readUsage(ctx, account.id), ctx.now()).some((block) => appliesTo(block, model) && !block.isGuess);
  const settle = async (): Promise<boolean> => {
    if (!isConfirmed()) await refreshUsage(ctx, [account], FRESHNESS.command);
    if (isConfirmed()) spreadCap(ctx, account, model);
    return isConfirmed();
  };
  await carryOn(ctx, request, { ...interruptionByLimit(account, refusal), settle });
}

async function carryOn(ctx: Context, request: FailedRequest, interruption: Interruption): Promise<void> {
  const found = await findDestination(ctx, request, interruption.account, "cap");
  const destination = found?.noRoom ? await waitInPlace(ctx, request, interruption) : found;
  if (!destination) return;
  const { account, left, move, configDir, isOtherPool } = destination;
  if (isOtherPool) return await stayInPool(ctx, request, account);
  const news = account.id === interruption.account.id ? "It has room again." : `Switched to ${accountName(account)}.`;
  // The client ends this process when the turn's step ends, which may be before the rest is done.
  using _finishing = onSignals(["SIGTERM"], () => undefined);
  await resend(ctx, request, { line: describeInterruption(interruption, news), move, configDir });
  await Bun.sleep(HEAD_START_MS);
  if (left) await announceSwap(ctx, { from: left, to: account, cause: describeInterruption(interruption) });
  if (!found?.noRoom) await interruption.settle?.();
}

async function resend(ctx: Context, request: FailedRequest, news: FailedRequestReply, loan?: string): Promise<void> {
  noteResend(ctx, request.agentId ?? request.sessionId, loan);
  await answer(ctx, { ...news, resend: true });
}

// Someone has switched to another pool meanwhile, which is no consent to run this session's work there.
async function stayInPool(ctx: Context, { sessionId, cwd }: FailedRequest, live: Account): Promise<void> {
  const claim = brokenClaim(ctx, recordedClaims(ctx, sessionId, cwd), live);
  const next = claim ? `${describeClaim(ctx, claim)}, so this session is held.` : 'Type "continue" to go on there.';
  await answer(ctx, { line: `${accountName(live)} is in another pool. ${next}`, resend: false });
}
