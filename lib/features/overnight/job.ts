import { oneLine, truncate } from "../../core/text.ts";
import { dayOf, formatTime, twoDigits } from "../../core/time.ts";
import type { ClientProcess } from "../../services/runner/job.ts";

export type Status = "queued" | "running" | "done" | "failed";

/** Where a coding job works. A follow-up has its parent's. */
export type Workplace = { repo: string; branch: string; worktree: string };

export type NightJob = {
  id: string;
  prompt: string;
  status: Status;
  createdAt: number;
  /** Jobs that share a conversation run one after the other. */
  sessionId: string;
  /** The runs that ended by the job's own fault. A limit or a killed runner is not among them. */
  attempts: number;
  isFirst?: boolean;
  model?: string;
  /** A local date: "2027-01-31". */
  after?: string;
  /** The pool it was queued from. Without one it has the live account's. */
  pool?: string;
  /** The only account that may run it. */
  accountId?: string;
  parent?: string;
  code?: Workplace;
  /** The commit that a coding job started from. */
  base?: string;
  /** The accounts that have worked on it, the latest last. */
  servedBy?: { id: string; name: string }[];
  client?: ClientProcess;
  /** Saved as soon as the last run ends, so that a killed runner's successor can write the report. */
  conclusion?: { status: "done" | "failed"; answer: string };
  /** Why it failed, or why it is back in the queue. */
  problem?: string;
  /** What a finished job's reader should know. */
  warnings?: string[];
  pausedUntil?: number;
  endedAt?: number;
  diffstat?: string;
  /** Whether its worktree was kept, for files that the branch does not have. */
  hasLeftFiles?: boolean;
  report?: string;
  /** Whether the next digest has something to say of it. */
  isNews?: boolean;
};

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

export function isFinished({ status }: Pick<NightJob, "status">): boolean {
  return status === "done" || status === "failed";
}

export function statusLabel({ status, warnings }: Pick<NightJob, "status" | "warnings">): string {
  return status === "done" && warnings?.length ? "done, with warnings" : status;
}
