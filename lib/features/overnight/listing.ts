// Jobs as `list` and `results` show them, in a form that another machine can send.

import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { joined, oneLine, paintFor, plural, type Style, table } from "../../core/text.ts";
import { isoSeconds } from "../../core/time.ts";
import { clientsOf } from "./clients.ts";
import { fieldsOf, type JobStatus, type NightJob, shortId, statusLabel, titleOf } from "./job.ts";
import { countJobs, findJob, finishedJobs, openJobs, sentJobs } from "./queue.ts";
import { nightPath } from "./settings.ts";

export type ListedJob = Pick<NightJob, "id" | "prompt" | "status" | "verdict" | "after" | "problem" | "warnings"> & {
  branch?: string;
  sessionId?: string;
  host?: string;
  closedAs?: string;
};

export type JobListing = { jobs: ListedJob[]; unlisted: number };

const RECENT = 10;
const STYLES: Record<JobStatus, Style> = { queued: "cyan", running: "yellow", done: "green", failed: "red" };

/** The open jobs in their order, then the finished ones, newest first. */
export function readListing(ctx: Context, all: boolean): JobListing {
  const finished = finishedJobs(ctx, all ? -1 : RECENT);
  const { done, failed } = countJobs(ctx);
  return {
    jobs: [...openJobs(ctx), ...sentJobs(ctx), ...finished].map(jobJson),
    unlisted: done + failed - finished.length,
  };
}

export function jobJson(job: NightJob): ListedJob & Record<string, unknown> {
  return {
    ...fieldsOf(job, "id", "prompt", "status", "attempts", "model", "after", "parent", "sessionId", "host"),
    ...fieldsOf(job, "verdict", "problem", "warnings", "check", "diffstat", "report", "closedAs"),
    ...fieldsOf(job, "workedMs", "costUsd", "weekPercent"),
    clients: clientsOf(job),
    review: job.secondOpinion,
    unread: job.isUnread === true,
    first: job.isFirst === true,
    repo: job.code?.repo,
    branch: job.code?.branch,
    accounts: job.servedBy?.map(({ name }) => name) ?? [],
    createdAt: isoSeconds(job.createdAt),
    endedAt: job.endedAt && isoSeconds(job.endedAt),
  };
}

export function renderListing(ctx: Context, { jobs, unlisted }: JobListing): string {
  if (jobs.length === 0) return 'The queue is empty. Add to it with: overkit queue add "…"';
  const paint = paintFor(ctx);
  const rows = jobs.map((job) => {
    const after = job.status === "queued" && job.after && `from ${job.after}`;
    const problem = job.status !== "running" && job.problem;
    const details = joined(" · ", [job.host && `on ${job.host}`, after, problem, job.closedAs ?? job.branch]);
    return [
      oneLine(shortId(job)),
      paint(STYLES[job.status], statusLabel(job)),
      titleOf(job, 60),
      paint("dim", oneLine(details)),
    ];
  });
  const more = unlisted > 0 ? `\n--all also shows ${plural(unlisted, "earlier job")}.` : "";
  return table(rows, ctx.columns()) + more;
}

/** A job's report, or without an id the newest part of the index. */
export function readResults(ctx: Context, id: string | undefined): string {
  if (id === undefined) {
    const index = readText(nightPath(ctx, "results", "index.md"));
    return (
      index
        ?.split(/^(?=## )/m, 1 + RECENT)
        .join("")
        .trimEnd() ?? "There are no results yet."
    );
  }
  const job = findJob(ctx, id);
  const report = job.report && readText(job.report);
  if (report) return report.trimEnd();
  const cause = job.report ? `its report, ${job.report}, has gone.` : `has no report. ${job.problem ?? ""}`;
  throw new KitError("ValidationError", `Job ${shortId(job)} is ${job.status}, and ${cause}`.trim());
}
