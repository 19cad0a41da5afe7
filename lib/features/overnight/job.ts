import * as v from "valibot";
import { CLIENTS } from "../../accounts/logins/account.ts";
import { oneLine, truncate } from "../../core/text.ts";
import { dayOf, formatTime, twoDigits } from "../../core/time.ts";
import { CloneSchema } from "../../services/clone/workspace.ts";
import { ClientProcessSchema, CommandRecordSchema } from "../../services/runner/job.ts";

export type JobStatus = NightJob["status"];

/** Where a coding job works. A follow-up has its parent's. */
export type JobCheckout = NonNullable<NightJob["code"]>;

export const NightJobSchema = v.object({
  id: v.string(),
  prompt: v.string(),
  status: v.picklist(["queued", "running", "done", "failed"]),
  createdAt: v.number(),
  /** Jobs that share a conversation run one after the other. */
  sessionId: v.string(),
  /** The runs that ended by the job's own fault. A limit or a killed runner is not among them. */
  attempts: v.number(),
  isFirst: v.optional(v.boolean()),
  /** It runs only on quota that is about to expire. */
  isFiller: v.optional(v.boolean()),
  /** The most that it may use and what it has used, in percent of the week of the account that runs it. */
  budget: v.optional(v.number()),
  spent: v.optional(v.number()),
  /** Once it has finished, it is queued again for this many days later. */
  everyDays: v.optional(v.number()),
  model: v.optional(v.string()),
  /** A local date: "2027-01-31". */
  after: v.optional(v.string()),
  /** The pool it was queued from. Without one it has the live account's. */
  pool: v.optional(v.string()),
  /** The only Claude account that may run it. */
  accountId: v.optional(v.string()),
  /** The clients that may run it, the preferred one first. Default: Claude Code. */
  clients: v.optional(v.array(v.picklist(CLIENTS))),
  /** The Codex account that it uses in place of the active one. */
  otherAccountId: v.optional(v.string()),
  /** Its repository, or where it was queued. This folder's mapping decides whether it may go to another vendor. */
  folder: v.optional(v.string()),
  wantsReview: v.optional(v.boolean()),
  /** `problem` says why the other vendor did not give it. */
  secondOpinion: v.optional(
    v.object({
      verdict: v.picklist(["approved", "changes requested", "not reviewed"]),
      by: v.optional(v.string()),
      findings: v.optional(v.string()),
      problem: v.optional(v.string()),
    }),
  ),
  parent: v.optional(v.string()),
  /** Its parent has not succeeded, so it waits. */
  isHeld: v.optional(v.boolean()),
  code: v.optional(CloneSchema),
  /** The commit that a coding job started from. */
  base: v.optional(v.string()),
  /** How it ended, if "done" or "failed" does not say enough. */
  verdict: v.optional(v.picklist(["checks pass", "checks fail", "unchecked", "no changes", "needs your answer"])),
  /** The last run of the repository's check. */
  check: v.optional(v.object({ command: v.string(), hasPassed: v.boolean(), output: v.string() })),
  /** The commit that has passed the check and the hooks. Without one, any work is only in the clone. */
  commit: v.optional(v.string()),
  commands: v.optional(v.array(CommandRecordSchema)),
  /** The model's answer, while the checks are still to be run. */
  draft: v.optional(v.string()),
  /** What the check or a hook has objected to, for the model's next round. */
  feedback: v.optional(v.string()),
  /** The accounts that have worked on it, the latest last. */
  servedBy: v.optional(v.array(v.object({ id: v.string(), name: v.string() }))),
  client: v.optional(ClientProcessSchema),
  /** Saved as soon as the last run ends, so that the next batch can write the report if this one is killed. */
  conclusion: v.optional(v.object({ status: v.picklist(["done", "failed"]), answer: v.string() })),
  /** Why it failed, or why it is back in the queue. */
  problem: v.optional(v.string()),
  /** What a finished job's reader should know. */
  warnings: v.optional(v.array(v.string())),
  pausedUntil: v.optional(v.number()),
  endedAt: v.optional(v.number()),
  diffstat: v.optional(v.string()),
  /** Whether its clone was kept, for files that the branch does not have. */
  hasLeftFiles: v.optional(v.boolean()),
  report: v.optional(v.string()),
  /** Whether its branch merged when it ended, in a sentence. */
  mergeOutlook: v.optional(v.string()),
  /** Over all its runs. */
  workedMs: v.optional(v.number()),
  /** At API prices. Only Claude Code reports it. */
  costUsd: v.optional(v.number()),
  /** How far weekly meters rose while it ran. */
  weekPercent: v.optional(v.number()),
  /** The meters of its accounts when it ended, in words. */
  meters: v.optional(v.string()),
  /** The machine that it was sent to. `code` names this machine's checkout. */
  host: v.optional(v.string()),
  isUnread: v.optional(v.boolean()),
  /** What the user has done with its work. */
  closedAs: v.optional(v.picklist(["merged", "in a pull request", "discarded"])),
  /** Whether the next digest should report it. */
  isNews: v.optional(v.boolean()),
});
export type NightJob = v.InferOutput<typeof NightJobSchema>;

export function newJobId(now: number): string {
  const stamp = `${dayOf(now)}${formatTime(now)}${twoDigits(new Date(now).getSeconds())}`.replace(/\D/g, "");
  return `${stamp}-${crypto.randomUUID().slice(0, 6)}`;
}

export function shortId({ id }: Pick<NightJob, "id">): string {
  return id.slice(-6);
}

export function titleOf({ prompt }: Pick<NightJob, "prompt">, columns = 80): string {
  return truncate(oneLine(prompt.slice(0, columns * 4)), columns);
}

export function slugOf(prompt: string, length: number): string {
  const letters = prompt.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = letters.match(/[a-z0-9]+/g) ?? ["job"];
  return words.join("-").slice(0, length).replace(/-$/, "");
}

export function fieldsOf<Key extends keyof NightJob>(job: NightJob, ...keys: Key[]): Pick<NightJob, Key> {
  return Object.fromEntries(keys.map((key) => [key, job[key]])) as Pick<NightJob, Key>;
}

export function isFinished({ status }: Pick<NightJob, "status">): boolean {
  return status === "done" || status === "failed";
}

export function hasSucceeded({ status, verdict }: Pick<NightJob, "status" | "verdict">): boolean {
  return status === "done" && verdict !== "needs your answer";
}

/** A job that has ended with a question counts as neither done nor failed. */
export function countEndings(jobs: NightJob[]): { done: number; asking: number; failed: number } {
  const ended = jobs.filter(isFinished);
  const done = ended.filter(hasSucceeded).length;
  const asking = ended.filter(({ verdict }) => verdict === "needs your answer").length;
  return { done, asking, failed: ended.length - done - asking };
}

export function statusLabel({ status, verdict, warnings }: Pick<NightJob, "status" | "verdict" | "warnings">): string {
  if (status === "done") return `${verdict ?? status}${warnings?.length ? ", with warnings" : ""}`;
  return status === "failed" && verdict === "checks fail" ? verdict : status;
}
