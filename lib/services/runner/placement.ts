// Which account gets a job: at its start, and after a rate limit or a dead login has stopped it.

import { accountsWithoutSpare } from "../../accounts/forecast/read.ts";
import { type Account, clientOf, runAccountName } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import {
  type Choice,
  chooseAccount,
  expiringScore,
  headroom,
  type Need,
  obstacleOf,
  rankAccounts,
} from "../../accounts/routing/choose.ts";
import { type Metered, readMetered, withUsage } from "../../accounts/usage/record.ts";
import { withBlock } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { formatUpcoming, MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { accountsOf } from "./clients.ts";
import { driverFor } from "./driver.ts";
import type { Failover, Job, JobResult } from "./job.ts";
import { ALLOW_ACCOUNT_SWITCH } from "./settings.ts";

export const ON_RESERVE = "it draws on the reserve for your own work";

/**
 * The account whose weekly quota is most likely to expire unused, spare quota first. `busy` has an id for each run
 * under way: usage lags behind them, so an account's score is shared among its runs.
 */
export function placeRun(candidates: Metered[], need: Need, busy: string[] = []): Choice {
  const ranked = rankAccounts(candidates, "expiring", need);
  const inPlan = rankAccounts(ranked, "expiring", { ...need, allowExtraUsage: false, allowApiKeys: false });
  const measured = inPlan.filter((candidate) => headroom(candidate, need) !== undefined);
  // Another client gets the work only when the preferred one has no room in a plan.
  const preferred = (some: Metered[]): Metered[] =>
    some.filter(({ account }) => clientOf(account) === need.clients?.[0]);
  const rivals =
    [preferred(measured), preferred(inPlan), measured, inPlan, ranked].find((some) => some.length > 0) ?? [];
  const runsOn = (account: Account): number => busy.filter((id) => id === account.id).length;
  const withSpare = rivals.filter(({ account }) => !need.withoutSpare?.includes(account.id));
  const [first] = (withSpare.length > 0 ? withSpare : rivals)
    .map((candidate) => {
      const runs = runsOn(candidate.account);
      return { candidate, runs, share: expiringScore(candidate, need) / (1 + runs) };
    })
    .sort((one, other) => other.share - one.share || one.runs - other.runs);
  const choice = chooseAccount(first ? [first.candidate] : candidates, "expiring", need);
  if (!choice.account || withSpare.length > 0) return choice;
  return { ...choice, reason: `${choice.reason}; ${ON_RESERVE}` };
}

export function unattendedNeed(ctx: Context, model: string | undefined): Need {
  return { now: ctx.now(), model, isUnattended: true, withoutSpare: accountsWithoutSpare(ctx, model) };
}

/** The sentence that says when there will be room again, if that is known. */
export function describeFreeing(
  { freesFirst }: Extract<Choice, { account: undefined }>,
  now: number,
): string | undefined {
  return freesFirst && `${runAccountName(freesFirst.account)} frees at ${formatUpcoming(freesFirst.freesAt, now)}.`;
}

export type FailoverState = {
  waitedMs: number;
  /** The ids of accounts under which the client would not continue the conversation. */
  refusedOn: string[];
  /** For each account that has stopped the run since its last wait, by id, when it may be tried again. */
  tried: Map<string, number>;
  refusal?: string;
};

// The server's reset times are rounded.
const AFTER_RESET = 2 * SECOND;
const RETRY_CAPPED_AFTER = 30 * SECOND;

/** The next account. With none, `result` is given the reason and the time at which to try again. */
export async function failOver(
  ctx: Context,
  job: Job,
  result: JobResult,
  state: FailoverState,
): Promise<Account | undefined> {
  const { account } = result;
  state.tried.set(account.id, result.outcome === "capped" ? ctx.now() + RETRY_CAPPED_AFTER : Infinity);
  if (result.outcome === "refused") {
    state.refusedOn.push(account.id);
    const consent = `To allow it, run: overkit config set ${ALLOW_ACCOUNT_SWITCH.key} true`;
    state.refusal = `${driverFor(account.id).name} would not continue this conversation as ${runAccountName(account)}: ${result.problem} ${consent}`;
    result.problem = state.refusal;
  }
  if (!job.failover) {
    const need = { now: ctx.now(), model: job.model, clients: [clientOf(account)] };
    result.freesAt = obstacleOf(readMetered(ctx, account), need)?.freesAt;
    return undefined;
  }
  for (;;) {
    const choice = await choose(ctx, job, job.failover, state);
    if (choice.account && choice.reason.endsWith(ON_RESERVE))
      job.onNotice?.(`On ${runAccountName(choice.account)} ${ON_RESERVE}.`);
    if (choice.account) return choice.account;
    const first = choice.freesFirst;
    const waitMs = (first?.freesAt ?? Infinity) - ctx.now();
    const frees = describeFreeing(choice, ctx.now());
    const problem = [state.refusal ?? result.problem, frees ?? "No other account can take over."].join(" ");
    if (!first || state.waitedMs + waitMs > (job.failover.maxWaitMs ?? 0)) {
      Object.assign(result, { problem, freesAt: first?.freesAt });
      return undefined;
    }
    job.onNotice?.(`${problem} Waiting for that.`);
    job.onWait?.(first.freesAt);
    await sleepUntil(ctx, first.freesAt + AFTER_RESET, job.signal);
    if (job.signal?.aborted) {
      Object.assign(result, { outcome: "stopped", problem: "It was stopped." });
      return undefined;
    }
    state.waitedMs += Math.max(0, waitMs) + AFTER_RESET;
    state.tried.clear();
  }
}

/** Whether the run could go on within some account's plan, which is always better than paying. */
export function hasFreeRoom(ctx: Context, { failover, model }: Job): boolean {
  if (!failover) return false;
  const need = { ...failover, now: ctx.now(), model, isUnattended: true };
  return withUsage(ctx, accountsOf(ctx, failover.clients, failover.only)).some((one) => !obstacleOf(one, need));
}

async function choose(
  ctx: Context,
  job: Job,
  failover: Failover,
  { refusedOn, tried }: FailoverState,
): Promise<Choice> {
  const { pools, ceilings, clients, only, busy } = failover;
  const need = { ...unattendedNeed(ctx, job.model), pools, ceilings, clients, allowExtraUsage: job.allowExtraUsage };
  await reconcile(ctx);
  const accounts = accountsOf(ctx, clients, only).filter(({ id }) => !refusedOn.includes(id));
  // An account that has just stopped the run is kept out even if its usage shows room, as when its limit has reset since.
  const candidates = withUsage(ctx, accounts).flatMap((one) => {
    const until = tried.get(one.account.id);
    if (until === undefined || obstacleOf(one, need)) return one;
    return until === Infinity ? [] : { ...one, usage: withBlock(one.usage, { kind: "other", at: need.now, until }) };
  });
  return placeRun(candidates, need, busy?.());
}

// Timers stand still while the machine sleeps, so the clock is consulted every minute.
async function sleepUntil(ctx: Context, time: number, signal: AbortSignal | undefined): Promise<void> {
  const aborted = new Promise((resolve) => signal?.addEventListener("abort", resolve, { once: true }));
  while (ctx.now() < time && !signal?.aborted) await within(aborted, Math.min(MINUTE, time - ctx.now()));
}
