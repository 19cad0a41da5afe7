// One run of a job: its set-up, then rounds of the model and the checks until they agree or its time is up.

import { type Account, runAccountName } from "../../accounts/logins/account.ts";
import type { Context } from "../../core/context.ts";
import { redactSecrets } from "../../core/failures.ts";
import { MINUTE } from "../../core/time.ts";
import { openClone, setUpClone } from "../../services/clone/clone.ts";
import { commitStaged, diffOf, runCheck, stage } from "../../services/clone/commit.ts";
import type { RepoProfile } from "../../services/clone/confine.ts";
import { requireCheckout } from "../../services/clone/create.ts";
import { lacksSandbox, type ScriptOptions, type Workspace } from "../../services/clone/workspace.ts";
import { latestTranscript } from "../../services/runner/driver.ts";
import { hasAnswered, type Job, type JobResult } from "../../services/runner/job.ts";
import { openLog } from "../../services/runner/log.ts";
import { runHeadless } from "../../services/runner/run.ts";
import { jobHandoff } from "../handoff/contents.ts";
import { costOfCalls } from "../spend/prices.ts";
import { type NightConfig, readConfig } from "./config.ts";
import { type NightJob, shortId, titleOf } from "./job.ts";
import { readProfile } from "./profile.ts";
import {
  asksQuestion,
  commandRules,
  commitMessageIn,
  type Exchange,
  type JobPlace,
  placeFor,
  promptFor,
} from "./prompt.ts";
import { jobsInSession, patchJob, readJob } from "./queue.ts";
import { readAnswer } from "./report.ts";
import { askSecondOpinion, feedbackOf } from "./second-opinion.ts";
import { jobLogPath } from "./settings.ts";

export type WorkOptions = Pick<Job, "account" | "onReading"> & { config: NightConfig; signal: AbortSignal };

export type WorkResult = Pick<JobResult, "outcome" | "answer" | "problem" | "usedExtraUsage">;

type JobRun = WorkOptions & { deadline: number; workspace?: Workspace; profile?: RepoProfile };

const MOST_ROUNDS = 5;
const MOST_COMMANDS = 2000;
const REMOVAL_POLL_MS = 2000;
const NO_SANDBOX = "This machine has no sandbox, so the check was not run. See: overkit doctor";

export async function runRounds(ctx: Context, job: NightJob, options: WorkOptions): Promise<WorkResult> {
  const { code } = job;
  const removed = new AbortController();
  using _watch = setInterval(() => readJob(ctx, job.id) ?? removed.abort(), REMOVAL_POLL_MS);
  const signal = AbortSignal.any([options.signal, removed.signal]);
  const { timeoutMinutes, repoTimeoutMinutes } = options.config;
  if (!code) return await askModel(ctx, job, { ...options, signal, deadline: ctx.now() + timeoutMinutes * MINUTE });
  requireCheckout(code.repo);
  const stored = readProfile(ctx, code);
  const workspace = await openClone(ctx, code, stored);
  // The set-up runs the repository's code too, so without a sandbox it needs the same consent as the job's commands.
  const maySetUp = commandRules(placeFor(ctx, options.config, workspace).confinement).length > 0;
  const profile = lacksSandbox(workspace)
    ? { ...stored, check: undefined, setup: maySetUp ? stored.setup : undefined }
    : stored;
  const warnings = [...workspace.warnings, ...(lacksSandbox(workspace) ? [NO_SANDBOX] : [])];
  patchJob(ctx, job.id, { base: job.base ?? workspace.base, warnings });
  const limits = { signal, timeoutMs: Math.max(1, repoTimeoutMinutes) * MINUTE };
  const log = openLog(ctx, jobLogPath(ctx, job.id), workspace.redact);
  if (profile.setup && !code.isReadOnly) {
    log.add("set-up", profile.setup);
    await setUpClone(ctx, workspace, profile.setup, limits);
  }
  const stopped: WorkResult = { outcome: "stopped", answer: "", problem: "It was stopped.", usedExtraUsage: false };
  if (signal.aborted) return stopped;
  const run = { ...options, signal, workspace, profile, deadline: ctx.now() + repoTimeoutMinutes * MINUTE };
  if (code.isReadOnly) return await askModel(ctx, job, run);
  for (let round = 1, last = ""; ; round++) {
    const current = readJob(ctx, job.id);
    if (!current) return stopped;
    const { draft } = current;
    const result: WorkResult = draft
      ? { outcome: "done", answer: draft, usedExtraUsage: false }
      : await askModel(ctx, current, run);
    const { answer } = result;
    if (!hasAnswered(result.outcome) || answer.trim() === "") return result;
    patchJob(ctx, job.id, { draft: answer });
    if (profile.check) log.add("check", profile.check);
    const { fingerprint, ...judged } = await judge(ctx, workspace, { job, answer, command: profile.check }, limits);
    if (signal.aborted) return { ...stopped, usedExtraUsage: result.usedExtraUsage };
    if (judged.commit && current.wantsReview && !current.secondOpinion) {
      const diff = await diffOf(ctx, workspace);
      const secondOpinion = await askSecondOpinion(ctx, { ...(readJob(ctx, job.id) ?? current), code }, diff, run);
      if (signal.aborted) return stopped;
      const feedback = feedbackOf(secondOpinion);
      patchJob(ctx, job.id, { secondOpinion, ...(feedback && { feedback, draft: undefined }) });
      if (feedback) {
        // The round that answers the review has time and tries of its own.
        [round, last, run.deadline] = [0, "", ctx.now() + repoTimeoutMinutes * MINUTE];
        continue;
      }
    }
    const isOver = fingerprint === last || round === MOST_ROUNDS || ctx.now() >= run.deadline || result.usedExtraUsage;
    const goesOn = judged.feedback !== undefined && !isOver;
    patchJob(ctx, job.id, {
      ...judged,
      warnings: [...warnings, ...judged.warnings],
      ...(goesOn && { draft: undefined }),
    });
    if (!goesOn) return result;
    last = fingerprint;
  }
}

/** Where the job's conversation belongs, created again if it has gone, and what may be done there. */
export async function placeOf(ctx: Context, { code }: NightJob): Promise<JobPlace> {
  return placeFor(ctx, readConfig(ctx), code && (await openClone(ctx, code, readProfile(ctx, code))));
}

async function askModel(ctx: Context, job: NightJob, run: JobRun): Promise<WorkResult> {
  const { account, config, workspace, profile } = run;
  const redact = workspace?.redact ?? redactSecrets;
  const place = placeFor(ctx, config, workspace);
  const commands = [...(job.commands ?? [])];
  const log = openLog(ctx, jobLogPath(ctx, job.id), redact);
  log.add(job.feedback ? "overnight" : "you", job.feedback ?? job.prompt);
  let hasReplied = false;
  const result = await runHeadless(ctx, {
    ...place,
    model: job.model ?? config.model,
    name: `overnight-${shortId(job)}`,
    flags: config.extraArgs,
    handoff: jobHandoff,
    costOf: (calls) => costOfCalls(ctx, calls),
    prompt: promptFor(job, { earlier: lostExchange(ctx, job), profile, confinement: place.confinement }),
    account,
    sessionId: job.sessionId,
    timeoutMs: run.deadline - ctx.now(),
    signal: run.signal,
    isNightJob: true,
    onReading: run.onReading,
    onStart: (client) => void patchJob(ctx, job.id, { client }),
    onReply: (reply) => {
      log.addReply(runAccountName(account), reply);
      if (!hasReplied) patchJob(ctx, job.id, { servedBy: servedLastBy(job, account) });
      hasReplied = true;
    },
    onCommand: ({ text, outcome, detail }) => {
      if (outcome !== "ran") log.add(outcome, `${text}\n${detail ?? ""}`);
      if (commands.length >= MOST_COMMANDS && outcome !== "refused") return;
      commands.push({ text: redact(text).slice(0, 1000), outcome, detail: detail && redact(detail).slice(0, 300) });
      patchJob(ctx, job.id, { commands });
    },
    onNotice: (news) => void ctx.notice(news),
  });
  if (result.costUsd !== undefined) {
    const others = jobsInSession(ctx, job.sessionId).filter(({ id }) => id !== job.id);
    patchJob(ctx, job.id, {
      costUsd: others.reduce((rest, { costUsd = 0 }) => Math.max(0, rest - costUsd), result.costUsd),
    });
  }
  return { ...result, answer: redact(result.answer), problem: result.problem && redact(result.problem) };
}

// Claude Code deletes a conversation after a month, and the report is then all that a follow-up can build on.
function lostExchange(ctx: Context, { parent, sessionId }: NightJob): Exchange | undefined {
  const earlier = parent !== undefined && !latestTranscript(ctx, sessionId) ? readJob(ctx, parent) : undefined;
  return earlier && { request: earlier.prompt, answer: readAnswer(earlier) };
}

function servedLastBy({ servedBy = [] }: NightJob, account: Account): NightJob["servedBy"] {
  return [...servedBy.filter(({ id }) => id !== account.id), { id: account.id, name: runAccountName(account) }];
}

/** With `feedback`, the work was turned down, and the model may try again. */
type Judgement = Pick<NightJob, "verdict" | "check" | "commit" | "diffstat" | "problem" | "feedback"> & {
  warnings: string[];
  /** The same for two rounds in which the model has changed nothing. */
  fingerprint: string;
};

/** Judges what the model has left: runs the check, then commits with the repository's hooks. */
async function judge(
  ctx: Context,
  workspace: Workspace,
  { job, answer, command }: { job: NightJob; answer: string; command: string | undefined },
  options: ScriptOptions,
): Promise<Judgement> {
  // Staging comes first, so that what the check writes is not committed.
  const { tree, diffstat, leftOut, edited } = await stage(ctx, workspace);
  const message = commitMessageIn(answer) ?? titleOf(job, 60);
  const found = {
    diffstat: diffstat || "No changes.",
    warnings: leftOut.map((path) => `The changes inside ${path} are not on the branch. They stay in the clone.`),
    fingerprint: `${tree} ${message}`,
    check: undefined,
    commit: undefined,
    feedback: undefined,
    problem: undefined,
  };
  if (asksQuestion(answer)) return { ...found, verdict: "needs your answer" };
  if (edited.length > 0) {
    const problem = `It edited the submodule ${edited.join(", ")}, and a branch of this repository cannot hold that.`;
    const feedback = `${problem} Undo those edits and do without them, or ask the owner if the job needs them.`;
    return { ...found, warnings: [], verdict: "checks fail", problem, feedback };
  }
  const check = command ? await runCheck(ctx, workspace, command, options) : undefined;
  if (check && !check.hasPassed) {
    const feedback = `The check failed.\n\n$ ${command}\n${check.output}`;
    return { ...found, check, verdict: "checks fail", problem: `The check failed: ${command}`, feedback };
  }
  if (!diffstat) return { ...found, check, verdict: "no changes" };
  const committed = await commitStaged(ctx, workspace, message, options);
  if ("commit" in committed) return { ...found, check, ...committed, verdict: check ? "checks pass" : "unchecked" };
  const feedback = `A hook refused the commit.\n\n${committed.refusal}`;
  const problem = `A hook refused the commit: ${committed.refusal.slice(-600)}`;
  return { ...found, check, verdict: "checks fail", problem, feedback };
}
