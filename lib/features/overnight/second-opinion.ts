// The review of a coding job's work by the vendor that did not write it.

import { type Account, CLIENTS, clientOf, runAccountName } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { readMetered } from "../../accounts/usage/record.ts";
import type { Context } from "../../core/context.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { openClone } from "../../services/clone/clone.ts";
import { hasAnswered } from "../../services/runner/job.ts";
import { runHeadless } from "../../services/runner/run.ts";
import { brokenClaim, claimsOf } from "../projects/boundary.ts";
import type { NightConfig } from "./config.ts";
import { type JobCheckout, type NightJob, shortId } from "./job.ts";
import { limitReached } from "./limits.ts";
import { type PlanInput, planJobs, readPlanInput } from "./plan.ts";
import { readProfile } from "./profile.ts";
import { placeFor } from "./prompt.ts";
import { patchJob } from "./queue.ts";

type SecondOpinion = NonNullable<NightJob["secondOpinion"]>;

/** `account` is the one that the job runs on. */
type ReviewOptions = { account: Account; config: NightConfig; signal: AbortSignal; isForced?: boolean };

const REQUEST = `Review another agent's change. You are in a read-only copy of the repository with the change applied, \
and its diff is below. Nobody can answer a question. Look for real faults: the request not met, wrong results, lost data, \
security holes, weakened tests. Leave style alone. List each finding with its file, line and evidence, the worst first. \
End with the line "VERDICT: approve", or "VERDICT: changes" if a finding has to be fixed.`;

const VERDICT = /^[#*_> ]*VERDICT[:*_ ]+(approve|changes)\b.*$/gim;
// Codex refuses a prompt of more than 2^20 characters, and a model's context is full sooner.
const LONGEST_DIFF = 300_000;
const LONGEST_FINDINGS = 20_000;

/** Asks the other vendor. If that has no room, a new conversation on the author's own is better than no review. */
export async function askSecondOpinion(
  ctx: Context,
  job: NightJob & { code: JobCheckout },
  diff: string,
  options: ReviewOptions,
): Promise<SecondOpinion> {
  const { config, signal } = options;
  const author = clientOf(job.servedBy?.at(-1) ?? options.account);
  const readOnly = { ...job.code, isReadOnly: true };
  const workspace = await openClone(ctx, readOnly, readProfile(ctx, readOnly));
  const rest = diff.length > LONGEST_DIFF ? `\n[For the rest, run: git diff ${workspace.base}]` : "";
  const claims = claimsOf(ctx, [job.code.repo]);
  const isRuledOut = (_: NightJob, account: Account): boolean => brokenClaim(ctx, claims, account) !== undefined;
  const problems: string[] = [];
  for (const client of [...CLIENTS.filter((one) => one !== author), author]) {
    const request: NightJob = { ...job, status: "queued", clients: [client] };
    const roster = await reconcile(ctx);
    const [placed] = planJobs([request], { ...limitsNow(ctx, job, roster, options), isRuledOut });
    const { account, reason = "no account is free" } = placed ?? {};
    if (!account || signal.aborted) {
      problems.push(reason);
      continue;
    }
    const { outcome, answer, problem } = await runHeadless(ctx, {
      ...placeFor(ctx, config, workspace),
      prompt: `${REQUEST}\n\nThe request was:\n${job.prompt}`,
      material: diff.slice(0, LONGEST_DIFF) + rest,
      name: `overnight-${shortId(job)}-review`,
      model: job.model ?? config.model,
      account,
      timeoutMs: config.timeoutMinutes * MINUTE,
      signal,
      isNightJob: true,
      onReading: () => limitReached(request, readMetered(ctx, account), limitsNow(ctx, job, roster, options)),
      onStart: (process) => void patchJob(ctx, job.id, { client: process }),
    });
    const by = runAccountName(account);
    const word = hasAnswered(outcome) ? [...answer.matchAll(VERDICT)].at(-1)?.[1]?.toLowerCase() : undefined;
    if (word) {
      const findings = workspace.redact(answer.replace(VERDICT, "")).trim().slice(0, LONGEST_FINDINGS);
      return { verdict: word === "approve" ? "approved" : "changes requested", by, findings, problem: problems[0] };
    }
    problems.push(`${by}: ${workspace.redact(problem ?? "it gave no verdict")}`);
  }
  return { verdict: "not reviewed", problem: problems.join("; ") };
}

/** What the job's model is told, if the reviewer wants changes. */
export function feedbackOf({ verdict, findings }: SecondOpinion): string | undefined {
  if (verdict !== "changes requested") return undefined;
  const advice = "The reviewer may be wrong. Check each finding, and say in your report what you did about it.";
  return `Your work passed, and then another model reviewed it. ${advice}\n\n${findings}`;
}

export function describeSecondOpinion({ verdict, by, problem }: SecondOpinion): string {
  if (verdict === "not reviewed") return oneLine(`Not reviewed (${problem}).`);
  const round = verdict === "changes requested" ? " The job had one round to make them, which was not reviewed." : "";
  const fallback = problem ? ` That is the author's own vendor, as the other could not review (${problem}).` : "";
  return oneLine(`Review by ${by}: ${verdict}.${fallback}${round}`);
}

// A review is unattended work like any other, so the same pools and limits choose its account.
function limitsNow(ctx: Context, job: NightJob, roster: Roster, { config, isForced }: ReviewOptions): PlanInput {
  const input = readPlanInput(ctx, config, roster, [job]);
  return { ...input, isForced, underWay: input.accounts.map(({ account }) => account.id), suggestClient: undefined };
}
