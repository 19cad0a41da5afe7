// The headless runner: takes one prompt to its answer, over as many client processes and accounts as that needs.

import { basename } from "node:path";
import { type Account, reloginCommand, runAccountName } from "../../accounts/logins/account.ts";
import { accountRef, logMove } from "../../accounts/logins/moves.ts";
import type { Context } from "../../core/context.ts";
import { describeExpected } from "../../core/errors.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { attempt } from "./attempt.ts";
import { modelFor } from "./clients.ts";
import { type Driver, driverFor, latestTranscript } from "./driver.ts";
import type { Job, JobResult } from "./job.ts";
import { type FailoverState, failOver } from "./placement.ts";

type RunProgress = FailoverState & { result: JobResult; isPromptTaken: boolean; timeLeftMs: number; retries: number };

const CARRY_ON = "You were interrupted by a usage limit or a lapsed login. Continue the task from where you stopped.";
const TAKE_OVER =
  "You take over from another agent, whose edits are in this folder. Its handoff comes first, and then the request. " +
  "Check the files, and do not repeat what is done.";
const COSTS = "run-cost";
const MOST_RETRIES = 3;
const MOST_ATTEMPTS = 50;

/** Throws only on a bug or a failing callback. Whatever else goes wrong is in the result. */
export async function runHeadless(ctx: Context, job: Job): Promise<JobResult> {
  const { account, sessionId = crypto.randomUUID() } = job;
  const progress: RunProgress = {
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
    tried: new Map(),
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
async function runOn(ctx: Context, job: Job, chosen: Account, progress: RunProgress): Promise<Account | undefined> {
  const driver = driverFor(chosen.id);
  await driver.prepareHome(ctx, chosen);
  const account = driver.findAccount(ctx, chosen.id) ?? chosen;
  const obstacle = !job.allowSettingsKey && driver.billingProblem(ctx, account, job.cwd);
  const { result } = progress;
  if (obstacle) {
    Object.assign(result, { outcome: "blocked", problem: obstacle, account });
    return undefined;
  }
  const { sessionId } = result;
  const { prompt, isResume } = openConversation(ctx, job, account, progress);
  const model = modelFor(account, job.model);
  const startedAt = ctx.now();
  const ended = await attempt(ctx, job, { ...progress, account, prompt, sessionId, isResume, model });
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
    costUsd: addCost(ctx, job, driver, { sessionId, reported: seen.result?.costUsd }),
    freesAt: undefined,
  });
  const isTemporary = ended.outcome === "logged-out" ? await driver.renewLogin(ctx, account) : ended.isTemporary;
  if (isTemporary && progress.retries++ < MOST_RETRIES) return account;
  await driver.record(ctx, account, { ...ended, sessionId, model, startedAt });
  if (ended.outcome === "logged-out") result.problem += ` To fix it, run: ${reloginCommand(account)}`;
  if (!["capped", "logged-out", "refused"].includes(ended.outcome)) return undefined;
  const next = await failOver(ctx, job, result, progress);
  if (!next) return undefined;
  const reason = `${runAccountName(account)}: ${ended.problem?.replace(/\.?$/, ".")}`;
  job.onNotice?.(`${reason} Continuing on ${runAccountName(next)}.`);
  const move = {
    from: accountRef(account),
    to: accountRef(next),
    subject: job.failover?.subject ?? `run ${sessionId}`,
  };
  if (next.id !== account.id) logMove(ctx, { ...move, at: ctx.now(), trigger: "job", reason });
  return next;
}

/** Each transcript of a conversation has its own running total, which is null if it has no price. Returns their sum. */
function addCost(
  ctx: Context,
  job: Job,
  driver: Driver,
  { sessionId, reported }: { sessionId: string; reported?: number },
): number | undefined {
  const transcript = driver.transcript(ctx, sessionId);
  if (!transcript) return reported;
  const calls = driver.readCalls?.(transcript);
  const cost = calls ? (job.costOf?.(calls) ?? null) : reported;
  const parts = readNote<Record<string, number | null>>(ctx, COSTS, sessionId) ?? {};
  if (cost !== undefined) writeNote(ctx, COSTS, sessionId, Object.assign(parts, { [basename(transcript)]: cost }));
  const costs = Object.values(parts);
  return costs.length > 0 && costs.every((part) => part !== null) ? costs.reduce((sum, part) => sum + part) : undefined;
}

/** What to tell the client. One that takes over from another gets a handoff package, and then the whole request. */
function openConversation(
  ctx: Context,
  job: Job,
  account: Account,
  progress: RunProgress,
): { prompt: string; isResume: boolean } {
  const driver = driverFor(account.id);
  const { sessionId } = progress.result;
  const latest = latestTranscript(ctx, sessionId);
  const isResume = driver.copyConversation(ctx, account, sessionId);
  const request = job.material === undefined ? job.prompt : `${job.prompt}\n\n<material>\n${job.material}\n</material>`;
  if (!latest) return { prompt: request, isResume };
  if (isResume && latest.driver === driver) return { prompt: progress.isPromptTaken ? CARRY_ON : request, isResume };
  progress.isPromptTaken = false;
  const earlier = latest.driver.readConversation(latest.path);
  if (!job.handoff || earlier.requests.length === 0) return { prompt: request, isResume };
  return { prompt: `${TAKE_OVER}\n\n${job.handoff(earlier)}\n\n# The request\n\n${request}`, isResume };
}
