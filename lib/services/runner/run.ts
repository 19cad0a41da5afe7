// The headless runner: takes one prompt to its answer, over as many client processes and accounts as that needs.
import { type Account, accountName, reloginCommand } from "../../accounts/logins/account.ts";
import { logMove, partyOf } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { accountById, markRejected, markWorking } from "../../accounts/logins/roster.ts";
import { freshenLoan, hadLoan, loanId, readyHome } from "../../accounts/usage/loan.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { withRefusal, withSuccess } from "../../accounts/usage/usage.ts";
import { setLoginOverrides } from "../../clients/claude/login-override.ts";
import type { Context } from "../../core/context.ts";
import { describeError, expectedError } from "../../core/errors.ts";
import { spreadCap } from "../remote/spread-cap.ts";
import { attempt } from "./attempt.ts";
import { hasAnswered, type Job, type RunResult } from "./job.ts";
import { goOnward, type Journey } from "./placement.ts";
import { bringConversation, settingsObstacle } from "./prepare.ts";
import type { Verdict } from "./verdict.ts";

type Progress = Journey & { result: RunResult; isPromptTaken: boolean; timeLeftMs: number; retries: number };

const CARRY_ON = "You were interrupted by a usage limit or a lapsed login. Continue the task from where you stopped.";
const MOST_RETRIES = 3;
const MOST_ATTEMPTS = 50;

/** Throws only on a bug or a failing callback. Whatever else goes wrong is in the result. */
export async function runHeadless(ctx: Context, job: Job): Promise<RunResult> {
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
  for (const name of setLoginOverrides(ctx.env)) job.onNews?.(`${name} is left out, so that the subscription is used.`);
  try {
    let next: Account | undefined = account;
    for (let count = 0; next && count < MOST_ATTEMPTS; count++) next = await runOn(ctx, job, next, progress);
    return progress.result;
  } catch (error) {
    if (!expectedError(error)) throw error;
    return { ...progress.result, outcome: "blocked", problem: describeError(error) };
  }
}

/** One attempt. Returns the account for the next, if there is to be one. */
async function runOn(ctx: Context, job: Job, chosen: Account, progress: Progress): Promise<Account | undefined> {
  await readyHome(ctx, chosen);
  const account = current(ctx, chosen);
  const obstacle = settingsObstacle(ctx, account, job.cwd);
  const { result } = progress;
  if (obstacle) {
    Object.assign(result, { outcome: "blocked", problem: obstacle, account });
    return undefined;
  }
  const { sessionId } = result;
  const isResume = bringConversation(ctx, account, sessionId);
  const prompt = isResume && progress.isPromptTaken ? CARRY_ON : job.prompt;
  const startedAt = ctx.now();
  const { seen, ...verdict } = await attempt(ctx, job, { ...progress, account, prompt, sessionId, isResume });
  progress.timeLeftMs -= ctx.now() - startedAt;
  progress.isPromptTaken ||= seen.hasReplied;
  if (seen.hasReplied) progress.retries = 0;
  if (seen.hasReplied && !result.servedBy.some(({ id }) => id === account.id)) result.servedBy.push(account);
  Object.assign(result, {
    outcome: verdict.outcome,
    problem: verdict.problem,
    account,
    answer: [...seen.answers, seen.lastWords].filter(Boolean).join("\n\n") || result.answer,
    deniedTools: [...new Set([...result.deniedTools, ...seen.deniedTools])],
    usedExtraUsage: result.usedExtraUsage || seen.usedExtraUsage,
    costUsd: seen.result?.costUsd ?? result.costUsd,
    freesAt: undefined,
  });
  if ((await deservesRetry(ctx, account, verdict)) && progress.retries++ < MOST_RETRIES) return account;
  await record(ctx, job, { account, verdict, startedAt });
  if (verdict.outcome === "logged-out") result.problem += ` To mend it, run: ${reloginCommand(account)}`;
  if (!["capped", "logged-out", "refused"].includes(verdict.outcome)) return undefined;
  const next = await goOnward(ctx, job, result, progress);
  if (!next) return undefined;
  const reason = `${accountName(account)}: ${verdict.problem?.replace(/\.?$/, ".")}`;
  job.onNews?.(`${reason} Continuing on ${accountName(next)}.`);
  const move = { from: partyOf(account), to: partyOf(next), subject: job.onward?.subject ?? `run ${sessionId}` };
  if (next.id !== account.id) logMove(ctx, { ...move, at: ctx.now(), trigger: "job", reason });
  return next;
}

async function deservesRetry(ctx: Context, account: Account, verdict: Verdict): Promise<boolean> {
  if (verdict.outcome !== "logged-out") return verdict.isRenewalClash === true;
  if (!hadLoan(ctx, await reconcile(ctx), account)) return false;
  const lender = await freshenLoan(ctx, current(ctx, account), loanId(account));
  return lender !== undefined && loanId(lender) !== loanId(account);
}

async function record(
  ctx: Context,
  job: Job,
  { account, verdict: { outcome, refusal }, startedAt }: { account: Account; verdict: Verdict; startedAt: number },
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
