// The fallback for a turn that a limit or a dead login has ended, because no function hook resent its request:
// record the failure, switch accounts and wake the session.

import { type Account, accountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { freshenLoan, hadLoan, loanId } from "../../accounts/usage/loan.ts";
import { isPinned, type Payer, whoPays } from "../../accounts/usage/payer.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { type Usage, withRefusal } from "../../accounts/usage/usage.ts";
import { type HookInput, isDriven, isHeadless, RUNNER_VARIABLE } from "../../clients/claude/hook-protocol.ts";
import { awaitLastRequest } from "../../clients/claude/last-request.ts";
import {
  DECLINED_ADVICE,
  isRenewalClash,
  isSameLimit,
  isSlowdown,
  isWrongAccount,
  type Refusal,
  refusalFromMessage,
} from "../../clients/claude/limits.ts";
import { callerSession } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { readSetting } from "../../core/settings.ts";
import { onSignals } from "../../core/subprocess.ts";
import { hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { finishAfterExit } from "../../core/workers.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { notify } from "../../os/notify.ts";
import { spreadCap } from "../../services/remote/machines.ts";
import { failedLogin, loginCachedFor, TRANSCRIPT_WAIT, whoRefused } from "./attribution.ts";
import { hasFunctionHooks } from "./function-hooks.ts";
import {
  announceSwap,
  describeInterruption,
  type Interruption,
  interruptionByLimit,
  recordRejection,
  SWITCH_WAIT,
  switchIfCapped,
} from "./move.ts";
import { describeRoom, findAutomaticTarget, isSamePool, liftGuesses, type SessionWork } from "./room.ts";
import { scheduleResume } from "./wait-for-room.ts";
import { askUserToContinue, permitWake, retryLater, scheduleStep, tellModel, wake } from "./wake.ts";

const CONFIRM_REPEAT_AFTER = 35 * SECOND;

/** StopFailure: an API error has ended a turn. */
export default async function onFailure(ctx: Context, input: HookInput): Promise<undefined> {
  // A headless run sends SIGTERM as it exits, and kills the hook a second and a half later.
  using _finishing = onSignals(["SIGTERM"], () => undefined);
  if (isWrongAccount(input.last_assistant_message ?? ""))
    await notify(ctx, { title: "Claude has stopped", body: DECLINED_ADVICE });
  else if (input.error === "rate_limit") await reportingFailure(ctx, input, onRateLimit);
  else if (input.error === "authentication_failed") await reportingFailure(ctx, input, onRejection);
  else if (input.error === "server_error" || input.error === "overloaded")
    retryLater(ctx, input, "A temporary server error stopped the last turn.");
}

/** SessionEnd. As it exits, a headless run kills its StopFailure hooks, often too early, but it waits for this one. */
export async function onSessionEnd(ctx: Context, input: HookInput): Promise<undefined> {
  if (!isDriven(ctx) || ctx.env[RUNNER_VARIABLE]) return;
  const failure = { ...input, hook_event_name: "StopFailure" };
  const request = await awaitLastRequest(failure, 0);
  if (!request?.refusal || hasElapsed(request.sentAfter, MINUTE, ctx.now())) return;
  await finishAfterExit(ctx, "last-refusal", [{ ...failure, model: request.refusal.model }]);
}

// The client shows nothing that this hook prints, and the user is counting on a switch.
async function reportingFailure(
  ctx: Context,
  input: HookInput,
  handle: (ctx: Context, input: HookInput) => Promise<void>,
): Promise<void> {
  try {
    await handle(ctx, input);
  } catch (error) {
    const body = `overkit could not keep the session going. ${redactSecrets(describeError(error))} Run: overkit doctor`;
    await notify(ctx, { title: "Claude has stopped", body });
    throw error;
  }
}

export async function onRateLimit(ctx: Context, input: HookInput): Promise<void> {
  const message = input.last_assistant_message ?? "";
  if (isSlowdown(message)) {
    // The resend took this slowdown for the model's own limit, on each account that it tried.
    liftGuesses(ctx, input.model, (at) => !hasElapsed(at, MINUTE, ctx.now()));
    return retryLater(ctx, input, "The server was limiting requests for a while.");
  }
  // The message names the limit at once. The transcript comes later, but has the reset time and a stable format.
  const recorded = async (): Promise<Refusal | undefined> => (await awaitLastRequest(input, TRANSCRIPT_WAIT))?.refusal;
  const refusal = refusalFromMessage(message) ?? (await recorded());
  if (!refusal) return;
  const login = await failedLogin(ctx, input);
  if (!login) return await explainStaying(ctx, input);
  const { account, isCertain } = await whoRefused(ctx, login.roster, login.current, input);
  const at = ctx.now();
  if (isCertain) updateUsage(ctx, account.id, (usage) => withRefusal(usage, refusal, at));
  await switchAndWake(ctx, input, {
    ...interruptionByLimit(account, refusal),
    async settle() {
      const exact = isCertain && (await recorded());
      if (exact) updateUsage(ctx, account.id, (usage) => withRefusal(withoutEstimate(usage, refusal, at), exact, at));
      return true;
    },
  });
  if (isCertain) spreadCap(ctx, account, input.model);
}

// Nothing else would tell the user why the usual switch did not come.
async function explainStaying(ctx: Context, input: HookInput): Promise<void> {
  const { source, account, otherName } = whoPays(ctx, readRoster(ctx));
  // If the stored login is registered, the session ran on a token of its own, so its user expects no switch.
  if (isHeadless(ctx, input) || (account && source !== "folder")) return;
  const reasons: Partial<Record<Payer["source"], string>> = {
    override: `It does not use the stored login (${otherName}).`,
    folder: "Its CLAUDE_CONFIG_DIR is not an account's folder. To register that login: overkit add --dir <folder>",
  };
  const reason = reasons[source] ?? "Its login is not registered. To add it: overkit add";
  await notify(ctx, {
    title: "Claude has stopped",
    body: `A session has reached a limit, and was not moved. ${reason}`,
  });
}

function withoutEstimate(usage: Usage, estimate: Refusal, at: number): Usage {
  return { ...usage, blocks: usage.blocks.filter((block) => block.at !== at || !isSameLimit(block, estimate)) };
}

/** The server has rejected a session's token. That means a dead login only if it was the account's newest token. */
async function onRejection(ctx: Context, input: HookInput): Promise<void> {
  if (isRenewalClash(input.last_assistant_message ?? "")) return retryLater(ctx, input, "The login was being renewed.");
  const login = await failedLogin(ctx, input);
  if (!login) return;
  const { roster, current } = login;
  if (isPinned(ctx) && hadLoan(ctx, roster, current) && (await renewLoan(ctx, input, current))) return;
  const { account, isCertain } = await whoRefused(ctx, roster, current, input);
  // After a switch, the old account may have been renewed in its home, which revokes the request's token.
  if (!isCertain || account.id !== current.id) {
    return await switchAndWake(ctx, input, {
      account,
      cause: `A request still used the login of ${accountName(account)}.`,
    });
  }
  await switchAndWake(ctx, input, await recordRejection(ctx, account, notifiesUser(ctx, input)));
}

/** Gives the session one try with the account's newest token. False when it has had that, or the login is dead. */
async function renewLoan(ctx: Context, input: HookInput, lender: Account): Promise<boolean> {
  const account = await freshenLoan(ctx, lender);
  if (!account) return false;
  if (isDriven(ctx) || input.agent_id) return true;
  const news = `The token of ${accountName(account)} had lapsed, and the session now has its newest one.`;
  const verdict = permitWake(ctx, input.session_id, `loan ${loanId(account)}`);
  if (verdict === "repeated") return false;
  await (verdict === "granted" ? wake : askUserToContinue)(ctx, input.session_id, news);
  return true;
}

async function switchAndWake(ctx: Context, input: HookInput, interruption: Interruption): Promise<void> {
  if (!mayMove(ctx)) return await suggestRoom(ctx, input, interruption);
  const outcome = await switchIfCapped(ctx, { ...workOf(input), trigger: "cap", waitMs: SWITCH_WAIT });
  if (outcome && !outcome.noRoom) await wakeAfterSwitch(ctx, input, interruption, outcome);
  await interruption.settle?.();
  if (!outcome) return;
  if (outcome.noRoom) {
    const { model, session_id, agent_id } = input;
    const choice = findAutomaticTarget(ctx, outcome.live, workOf(input));
    const sessionId = agent_id || isDriven(ctx) ? undefined : session_id;
    const noRoom = choice.account ? outcome.noRoom : choice;
    await scheduleResume(ctx, { noRoom, interruption, model, sessionId });
  } else if (outcome.left)
    await announceSwap(ctx, { from: outcome.left, to: outcome.live, cause: describeInterruption(interruption) });
}

/** A subagent or a script that is not moved reports the failure to whoever started it, not to the user. */
function notifiesUser(ctx: Context, input: HookInput): boolean {
  return mayMove(ctx) || !(input.agent_id || isDriven(ctx));
}

function mayMove(ctx: Context): boolean {
  return !isPinned(ctx) && readSetting(ctx, INSTANT_SWAP);
}

function workOf({ model, session_id, agent_id }: HookInput): SessionWork {
  return { model, sessionId: session_id, isSubagent: Boolean(agent_id) };
}

async function wakeAfterSwitch(
  ctx: Context,
  { session_id: sessionId, agent_id: subagent }: HookInput,
  { account, cause }: Interruption,
  { live, liveSince }: { live: Account; liveSince: number },
): Promise<void> {
  if (isDriven(ctx) || live.id === account.id) return;
  const news = `${cause} The session now runs on ${accountName(live)}.`;
  const session = callerSession(ctx);
  // The hook resends a subagent's requests. One that it did not see is the client's own, such as a compaction.
  if (subagent && session && hasFunctionHooks(ctx, session)) return;
  const verdict = isSamePool(ctx, account, live) ? permitWake(ctx, sessionId, `switch ${liveSince}`) : "exhausted";
  if (subagent) {
    if (verdict === "granted") await tellModel(ctx, sessionId, `${news} A subagent that this stopped can be resumed.`);
    return;
  }
  if (verdict === "granted") return await wake(ctx, sessionId, news);
  if (verdict === "exhausted") return await askUserToContinue(ctx, sessionId, news);
  // The session has already been woken for this switch. With a keychain, it may still have had the old login then.
  if (usesKeychain(ctx) && permitWake(ctx, sessionId, `keychain ${liveSince}`) === "granted") {
    scheduleStep(ctx, sessionId, { next: "wake", news, dueAt: liveSince + loginCachedFor(ctx) });
  } else scheduleStep(ctx, sessionId, { next: "confirm", news, dueAt: ctx.now() + CONFIRM_REPEAT_AFTER });
}

async function suggestRoom(ctx: Context, input: HookInput, interruption: Interruption): Promise<void> {
  await interruption.settle?.();
  if (!notifiesUser(ctx, input)) return;
  const body = describeInterruption(interruption, describeRoom(ctx, interruption.account, input.model));
  await notify(ctx, { title: "Claude has stopped", body });
}
