// The headless runner: takes one prompt to its answer, over as many client processes and accounts as that needs.

import { type Account, accountName, reloginCommand } from "../../accounts/logins/account.ts";
import { accountRef, logMove } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { accountById, markRejected, markWorking } from "../../accounts/logins/roster.ts";
import { freshenLoan, hadLoan, loanId } from "../../accounts/usage/loan.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { withRefusal, withSuccess } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { describeExpected } from "../../core/errors.ts";
import { spreadCap } from "../remote/machines.ts";
import { type AttemptResult, attempt } from "./attempt.ts";
import { driverFor } from "./driver.ts";
import { hasAnswered, type Job, type JobResult } from "./job.ts";
import { type FailoverState, nextAccount } from "./placement.ts";

type Progress = FailoverState & { result: JobResult; isPromptTaken: boolean; timeLeftMs: number; retries: number };

const CARRY_ON = "You were interrupted by a usage limit or a lapsed login. Continue the task from where you stopped.";
const MOST_RETRIES = 3;
const MOST_ATTEMPTS = 50;

/** Throws only on a bug or a failing callback. Whatever else goes wrong is in the result. */
export async function runHeadless(ctx: Context, job: Job): Promise<JobResult> {
  const { account, sessionId = crypto.randomUUID() } = job;
  const progress: Progress = {
    result: {
      outcome: "blocked",
      answer: "",
      sessionId,
      servedBy: [],
      account,
      deniedTools: [],
      usedExtraUsage: false,
    },
    isPromptTaken: false,
    timeLeftMs: job.timeoutMs ?? Infinity,
    retries: 0,
    waitedMs: 0,
    refusedOn: [],
    tried: [],
  };
  for (const name of driverFor(account.id).ignoredVariables(ctx.env))
    job.onNotice?.(`${name} is left out, so that the subscription is used.`);
  try {
    let next: Account | undefined = account;
    for (let count = 0; next && count < MOST_ATTEMPTS; count++) next = await runOn(ctx, job, next, progress);
    return progress.result;
  } catch (error) {
    return { ...progress.result, outcome: "blocked", problem: describeExpected(error) };
  }
}

/** One attempt. Returns the account for the next, if there is to be one. */
async function runOn(ctx: Context, job: Job, chosen: Account, progress: Progress): Promise<Account | undefined> {
  const driver = driverFor(chosen.id);
  await driver.prepareHome(ctx, chosen);
  const account = current(ctx, chosen);
  const obstacle = driver.billingProblem(ctx, account, job.cwd);
  const { result } = progress;
  if (obstacle) {
    Object.assign(result, { outcome: "blocked", problem: obstacle, account });
    return undefined;
  }
  const { sessionId } = result;
  const isResume = driver.copyConversation(ctx, account, sessionId);
  const prompt = isResume && progress.isPromptTaken ? CARRY_ON : job.prompt;
  const startedAt = ctx.now();
  const ended = await attempt(ctx, job, { ...progress, account, prompt, sessionId, isResume });
  const { seen } = ended;
  progress.timeLeftMs -= ctx.now() - startedAt;
  progress.isPromptTaken ||= seen.hasReplied;
  if (seen.hasReplied) progress.retries = 0;
  if (seen.hasReplied && !result.servedBy.some(({ id }) => id === account.id)) result.servedBy.push(account);
  Object.assign(result, {
    outcome: ended.outcome,
    problem: ended.problem,
    account,
    answer: [...seen.answers, seen.lastText].filter(Boolean).join("\n\n") || result.answer,
    deniedTools: [...new Set([...result.deniedTools, ...seen.deniedTools])],
    usedExtraUsage: result.usedExtraUsage || seen.usedExtraUsage,
    freesAt: undefined,
  });
  if ((await deservesRetry(ctx, account, ended)) && progress.retries++ < MOST_RETRIES) return account;
  await record(ctx, job, { account, ended, startedAt });
  if (ended.outcome === "logged-out") result.problem += ` To fix it, run: ${reloginCommand(account)}`;
  if (!["capped", "logged-out", "refused"].includes(ended.outcome)) return undefined;
  const next = await nextAccount(ctx, job, result, progress);
  if (!next) return undefined;
  const reason = `${accountName(account)}: ${ended.problem?.replace(/\.?$/, ".")}`;
  job.onNotice?.(`${reason} Continuing on ${accountName(next)}.`);
  const move = {
    from: accountRef(account),
    to: accountRef(next),
    subject: job.failover?.subject ?? `run ${sessionId}`,
  };
  if (next.id !== account.id) logMove(ctx, { ...move, at: ctx.now(), trigger: "job", reason });
  return next;
}

async function deservesRetry(ctx: Context, account: Account, ended: AttemptResult): Promise<boolean> {
  if (ended.outcome !== "logged-out") return ended.isTemporary === true;
  if (!hadLoan(ctx, await reconcile(ctx), account)) return false;
  const lender = await freshenLoan(ctx, current(ctx, account), loanId(account));
  return lender !== undefined && loanId(lender) !== loanId(account);
}

async function record(
  ctx: Context,
  job: Job,
  { account, ended: { outcome, refusal }, startedAt }: { account: Account; ended: AttemptResult; startedAt: number },
): Promise<void> {
  await reconcile(ctx);
  if (refusal) {
    updateUsage(ctx, account.id, (usage) => withRefusal(usage, refusal, ctx.now()));
    spreadCap(ctx, account, refusal.model);
  }
  if (outcome === "logged-out") markRejected(ctx, current(ctx, account));
  if (!hasAnswered(outcome)) return;
  updateUsage(ctx, account.id, (usage) => withSuccess(usage, job.model, startedAt));
  markWorking(ctx, current(ctx, account));
}

function current(ctx: Context, account: Account): Account {
  return accountById(ctx, account.id) ?? account;
}
