// The main route past a limit or a dead login. The function hook holds a failed request back and asks here whether to
// send it again. Whatever is let through reaches the StopFailure hook, as it does where function hooks are off.

import { type Account, accountHandle, accountName, needsRelogin } from "../../accounts/logins/account.ts";
import type { Cause } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { freshenLoan, hadLoan } from "../../accounts/usage/loan.ts";
import { isPinned, sessionAccount } from "../../accounts/usage/payer.ts";
import { readUsage, updateUsage } from "../../accounts/usage/record.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import { withRefusal } from "../../accounts/usage/usage.ts";
import {
  type FailedRequest,
  type FailedRequestReply,
  isRejection,
  parseFailedRequest,
  refusalOf,
} from "../../clients/claude/function-hooks.ts";
import { isDriven, RUNNER_VARIABLE } from "../../clients/claude/hook-protocol.ts";
import { runsOnToken } from "../../clients/claude/last-request.ts";
import { coversModel, DECLINED_ADVICE, isDeclined, type Refusal } from "../../clients/claude/limits.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { readSetting } from "../../core/settings.ts";
import { onSignals } from "../../core/subprocess.ts";
import { formatUpcoming, HOUR, MINUTE, SECOND } from "../../core/time.ts";
import { pollFor } from "../../core/wait.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { KEYCHAIN_REREAD, noteResend, TRANSCRIPT_WAIT, whoWasSent } from "./attribution.ts";
import { followProject } from "./follow-project.ts";
import {
  announceSwap,
  describeStoppage,
  limitStoppage,
  moveOn,
  recordRejection,
  type Stoppage,
  SWITCH_WAIT,
} from "./move.ts";
import { describeRoom, findRoom, knownObstacle } from "./room.ts";
import { MAX_WAIT_MINUTES } from "./settings.ts";
import { noteNoRoom, resumesAfterReset } from "./wait-for-room.ts";

// Each account can refuse once before a wait and once after it. The rest is for requests that cross a switch.
const SPARE_RESENDS = 3;
// The resend gets the processor to itself.
const HEAD_START_MS = 200;
// The client tries a one-token request three times. After retries only a rejection matters, which comes at once.
const STATUS_WAIT = 15 * SECOND;
const STATUS_WAIT_AFTER_RETRIES = 2 * SECOND;

export async function onFailedRequest(ctx: Context, input: string): Promise<void> {
  const request = parseFailedRequest(input);
  if (!request) throw new Error("The input did not describe a failed request. Run /reload-plugins in the session.");
  // The headless runner moves its sessions itself.
  if (ctx.env[RUNNER_VARIABLE] || request.hasOwnToken || !readSetting(ctx, INSTANT_SWAP)) return;
  if (isDeclined(request.message ?? "")) return await answer(ctx, { line: DECLINED_ADVICE, resend: false });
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
  const roster = await reconcile(ctx);
  const current = sessionAccount(ctx, roster);
  if (!current || request.resends >= 2 * roster.accounts.length + SPARE_RESENDS) return;
  const { account, isCertain, switchedAt } = whoWasSent(ctx, roster, current, request);
  // After a switch, a request of one token would describe the new account. The resend does that better.
  const isOvertaken = request.status === undefined && (switchedAt ?? 0) > request.sentAt;
  if (!refusal && isOvertaken) return await resend(ctx, request, {});
  // The client wipes a login that it cannot renew, and then fails without asking the model.
  if (!refusal && !isRejection(request) && !needsRelogin(current, ctx.now())) {
    const askWithinMs = request.attempts === 1 ? STATUS_WAIT : STATUS_WAIT_AFTER_RETRIES;
    return request.isUnexplained && current.kind !== "apiKey" ? await answer(ctx, { askWithinMs }) : undefined;
  }
  if (await bypassesLogin(ctx, request, current, refusal ? 0 : TRANSCRIPT_WAIT)) return;

  if (usesKeychain(ctx) && switchedAt !== undefined && switchedAt <= request.sentAt)
    await awaitKeychain(ctx, current, switchedAt);
  if (!isCertain || (!refusal && account.id !== current.id)) {
    const cause = refusal && account.id !== current.id ? limitStoppage(account, refusal).cause : undefined;
    const line = cause && `${cause} Switched to ${accountName(current)}.`;
    return await resend(ctx, request, { line, move: String(roster.liveSince) });
  }
  if (refusal) return await leaveLimit(ctx, request, account, refusal);
  if (isPinned(ctx) && hadLoan(ctx, roster, current)) return await renewLoan(ctx, request, current);
  await carryOn(ctx, request, await recordRejection(ctx, account, true));
}

// A key from apiKeyHelper shows only in the transcript.
async function bypassesLogin(ctx: Context, request: FailedRequest, account: Account, waitMs: number): Promise<boolean> {
  const look = (): boolean | undefined => {
    const transcript = findTranscript(callerProfile(ctx), request.sessionId, request.cwd);
    return transcript === undefined ? undefined : runsOnToken(transcript);
  };
  // With no word on it, a limit is still a plan's, but a rejected key must not count against the login.
  return account.kind === "login" && ((await pollFor(look, waitMs)) ?? waitMs > 0);
}

async function awaitKeychain(ctx: Context, account: Account, switchedAt: number): Promise<void> {
  await answer(ctx, { waiting: `Waiting for Claude Code to read the login of ${accountName(account)}. Esc stops.` });
  await Bun.sleep(Math.max(0, switchedAt + KEYCHAIN_REREAD - ctx.now()));
}

// A second rejection is left to the StopFailure hook, which knows whether the token was new.
async function renewLoan(ctx: Context, request: FailedRequest, lender: Account): Promise<void> {
  if (request.resends === 0 && (await freshenLoan(ctx, lender))) await resend(ctx, request, {});
}

async function leaveLimit(ctx: Context, request: FailedRequest, account: Account, refusal: Refusal): Promise<void> {
  const at = ctx.now();
  // The hook cannot see when a model's limit ends. Until a probe says so, the account is left alone for an hour.
  const resetsAt = refusal.kind === "model" ? (modelReset(ctx, account, request.model) ?? at + HOUR) : refusal.resetsAt;
  updateUsage(ctx, account.id, (usage) => withRefusal(usage, { ...refusal, resetsAt }, at));
  const stoppage = limitStoppage(account, refusal);
  stoppage.settle = async (): Promise<void> => {
    if (refusal.kind === "model") {
      await refreshUsage(ctx, [account], FRESHNESS.command);
      const exact = modelReset(ctx, account, request.model);
      if (exact) updateUsage(ctx, account.id, (usage) => withRefusal(usage, { ...refusal, resetsAt: exact }, at));
      stoppage.isResetUnknown = exact === undefined;
    }
    (await import("../../services/remote/spread-cap.ts")).spreadCap(ctx, account, request.model);
  };
  await carryOn(ctx, request, stoppage);
}

function modelReset(ctx: Context, account: Account, model: string): number | undefined {
  return readUsage(ctx, account.id).windows.find(
    (window) => coversModel(window.model ?? "", model) && window.percent >= 100 && (window.resetsAt ?? 0) > ctx.now(),
  )?.resetsAt;
}

async function carryOn(ctx: Context, request: FailedRequest, stoppage: Stoppage): Promise<void> {
  const found = await findPlace(ctx, request, stoppage.account, "cap");
  const place = found?.noRoom ? await waitForPlace(ctx, request, stoppage) : found;
  if (!place) return;
  const { account, left, move, configDir } = place;
  const cause = describeStoppage(stoppage);
  const news = account.id === stoppage.account.id ? "It has room again." : `Switched to ${accountName(account)}.`;
  // The client ends this process when the turn's step ends, which may be before the rest is done.
  using _finishing = onSignals(["SIGTERM"], () => undefined);
  await resend(ctx, request, { line: `${cause} ${news}`, move, configDir });
  await Bun.sleep(HEAD_START_MS);
  if (left) await announceSwap(ctx, { from: left, to: account, cause });
  if (!found?.noRoom) await stoppage.settle?.();
}

async function resend(
  ctx: Context,
  request: FailedRequest,
  news: { line?: string; move?: string; configDir?: string },
): Promise<void> {
  noteResend(ctx, request.sessionId, request.agentId);
  await answer(ctx, { ...news, resend: true });
}

// Finds an account for a request that the function hook is holding, at once or after a wait.

/** `left` is set for the one session that made the move, and `move` is the same for all that share it. */
export type Place = { account: Account; left?: Account; move?: string; configDir?: string; noRoom?: undefined };

export type Full = { noRoom: true; freesFirst?: { account: Account; freesAt: number } };

// The user may switch, unblock or add an account meanwhile, and timers stand still while the machine sleeps.
const LOOK_EVERY = 2 * SECOND;
// A request that beats the server's clock to the reset would block the account for minutes more.
const RESET_MARGIN = 3 * SECOND;

export function answer(ctx: Context, reply: FailedRequestReply): Promise<void> {
  return ctx.print(JSON.stringify(reply));
}

/** Moves whatever the session may move: the default profile, its `auto` project, or nothing if it is pinned by name. */
export async function findPlace(
  ctx: Context,
  { model, sessionId, agentId, mayMove }: FailedRequest,
  stopped: Account,
  trigger: Cause["trigger"],
): Promise<Place | Full | undefined> {
  if (!isPinned(ctx)) {
    const work = { model, sessionId, isSubagent: agentId !== undefined };
    const outcome = await moveOn(ctx, { ...work, trigger, waitMs: SWITCH_WAIT });
    if (outcome?.noRoom) return { noRoom: true, freesFirst: outcome.noRoom.freesFirst };
    const move = outcome?.live.id === stopped.id ? undefined : String(outcome?.liveSince);
    return outcome && { account: outcome.live, left: outcome.left, move };
  }
  const account = (await reconcile(ctx)).accounts.find(({ id }) => id === stopped.id);
  if (!account) return undefined;
  const obstacle = knownObstacle(ctx, account, model);
  if (!obstacle) return { account };
  const project = mayMove && (await followProject(ctx, account, { model, sessionId }));
  if (project) return project;
  return { noRoom: true, freesFirst: obstacle.freesAt ? { account, freesAt: obstacle.freesAt } : undefined };
}

/** Waits for as long as an account is due to free up in time. Nothing if none is, or the session does not wait. */
export async function waitForPlace(
  ctx: Context,
  request: FailedRequest,
  stoppage: Stoppage,
): Promise<Place | undefined> {
  if (isDriven(ctx) || request.autoContinue === false || !resumesAfterReset(ctx)) return undefined;
  await stoppage.settle?.();
  const deadline = request.firstSentAt + readSetting(ctx, MAX_WAIT_MINUTES) * MINUTE;
  let found = await findPlace(ctx, request, stoppage.account, "cap");
  let shown: string | undefined;
  while (found?.noRoom) {
    const { freesFirst } = found;
    if (!freesFirst || freesFirst.freesAt > deadline) return undefined;
    if (stoppage.isResetUnknown && freesFirst.account.id === stoppage.account.id) return undefined;
    const waiting = describeWait(ctx, request, stoppage, freesFirst);
    if (waiting !== shown) await answer(ctx, { waiting });
    if (!shown && !isPinned(ctx)) {
      const body = `${describeStoppage(stoppage)} ${describeRoom(ctx, stoppage.account, request.model)}`;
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
    found = await findPlace(ctx, request, stoppage.account, "reset");
  }
  return found;
}

function describeWait(
  ctx: Context,
  { model }: FailedRequest,
  stoppage: Stoppage,
  { account, freesAt }: NonNullable<Full["freesFirst"]>,
): string {
  const wait = `Waiting for ${accountName(account)} until ${formatUpcoming(freesAt, ctx.now())}. Esc stops.`;
  const other = isPinned(ctx) ? findRoom(ctx, stoppage.account, model).account : undefined;
  return [stoppage.cause, wait, other && `Then /swap ${accountHandle(other)} moves this session.`]
    .filter(Boolean)
    .join(" ");
}
