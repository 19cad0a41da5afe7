// What the end of a run means for its job.
import { MINUTE } from "../../core/time.ts";
import { hasAnswered, type RunResult } from "../../services/runner/job.ts";
import type { NightJob } from "./job.ts";

export type RunEnd = Pick<RunResult, "outcome" | "answer" | "problem"> & { accountId: string };

// Long enough for a network or a server to come back, so that an outage does not use up every attempt at once.
const PAUSE = 15 * MINUTE;

/** The fields to change. With a `conclusion` the job is to be finished; otherwise it is back in the queue. */
export function aftermath(
  job: NightJob,
  end: RunEnd,
  { now, maxAttempts }: { now: number; maxAttempts: number },
): Partial<NightJob> {
  const { outcome, answer } = end;
  const isAnswered = hasAnswered(outcome);
  if (isAnswered && answer.trim() !== "") {
    const warnings = end.problem ? [end.problem] : undefined;
    return { conclusion: { status: "done", answer }, attempts: job.attempts + 1, problem: undefined, warnings };
  }
  const problem = isAnswered ? "It ended without an answer." : end.problem;
  // The same reason on every try is told once.
  const requeued = { status: "queued", problem, endedAt: now, isNews: job.isNews || problem !== job.problem } as const;
  if (["capped", "logged-out", "stopped"].includes(outcome)) return requeued;
  if (["hung", "blocked"].includes(outcome)) return { ...requeued, pausedUntil: now + PAUSE };
  const owner = job.servedBy?.at(-1)?.id;
  if (outcome === "refused" && owner && owner !== end.accountId && !job.accountId)
    return { ...requeued, accountId: owner };
  const attempts = job.attempts + 1;
  if (attempts >= maxAttempts) return { conclusion: { status: "failed", answer }, attempts, problem };
  return { ...requeued, attempts, pausedUntil: outcome === "timed-out" ? undefined : now + PAUSE };
}
