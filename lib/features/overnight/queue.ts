// The night queue's database: every job, and the quota that jobs have used. In a query, `+column` stops SQLite from
// using that column's index, so that it picks the one that reads fewer rows.

import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, transaction, withDatabase } from "../../core/database.ts";
import { KitError } from "../../core/errors.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { RecordTable } from "../../core/records.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE, WEEK } from "../../core/time.ts";
import { type JobStatus, type NightJob, NightJobSchema } from "./job.ts";
import { noteUnread } from "./unread.ts";

export const QUEUE: DatabaseSpec = {
  name: "overnight",
  migrations: [
    `CREATE TABLE jobs (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL,
       is_first INTEGER NOT NULL, is_news INTEGER NOT NULL, ended_at INTEGER, record TEXT NOT NULL);
     CREATE INDEX jobs_by_status ON jobs (status);
     CREATE INDEX jobs_by_end ON jobs (ended_at);
     CREATE INDEX jobs_with_news ON jobs (is_news) WHERE is_news = 1;
     CREATE TABLE quota (at INTEGER NOT NULL, account TEXT NOT NULL, percent REAL NOT NULL)`,
    `CREATE INDEX jobs_unread ON jobs (position) WHERE record ->> 'isUnread' = 1;
     CREATE INDEX jobs_by_session ON jobs (record ->> 'sessionId');
     CREATE TABLE sent (id TEXT PRIMARY KEY, record TEXT NOT NULL)`,
  ],
};

const UNREAD = "record ->> 'isUnread' = 1";

const jobs = new RecordTable(QUEUE, "jobs", NightJobSchema);
const sent = new RecordTable(QUEUE, "sent", NightJobSchema);

/** Adds the jobs in this order, leaving out any whose id is already there. */
export function insertJobs(ctx: Context, added: NightJob[]): void {
  transaction(ctx, QUEUE, () => {
    for (const job of added) if (jobs.count(ctx, "id = ?", job.id) === 0) putJob(ctx, job);
  });
}

/** Changes some fields of the job as it is now. Returns nothing once the job has been removed. */
export function patchJob(ctx: Context, id: string, fields: Partial<NightJob>): NightJob | undefined {
  return transaction(ctx, QUEUE, () => {
    const stored = readJob(ctx, id);
    const job = stored && putJob(ctx, { ...stored, ...fields });
    if ("isUnread" in fields) noteUnread(ctx, jobs.count(ctx, UNREAD));
    return job;
  });
}

export function deleteJob(ctx: Context, id: string): void {
  jobs.delete(ctx, "id = ?", id);
  noteUnread(ctx, jobs.count(ctx, UNREAD));
}

export function readJob(ctx: Context, id: string): NightJob | undefined {
  return jobs.select(ctx, "id = ?", id)[0];
}

/** The job that a person means by its id or any part of it. */
export function findJob(ctx: Context, typed: string): NightJob {
  const part = typed.trim().toLowerCase();
  // Someone who types "2" means the second job, and would merge or discard whichever id has that digit.
  const matches = /^\d{0,2}$/.test(part)
    ? []
    : jobs.select(ctx, `${withId("instr(id, ?) > 0")} ORDER BY position DESC LIMIT 6`, part);
  // What `list` shows is the end of an id, which may also occur in the date of another.
  const shown = part.length >= 6 ? jobs.select(ctx, `${withId("substr(id, -length(?1)) = ?1")} LIMIT 2`, part) : [];
  const [job, rival] = shown.length === 1 ? shown : matches;
  if (job && !rival) return job;
  const message = job
    ? `"${oneLine(typed)}" fits several jobs, such as ${matches.map(({ id }) => id).join(", ")}.`
    : `There is no job "${oneLine(typed)}".`;
  throw new KitError("ValidationError", message, "See their ids with: overnight list --all");
}

/** The queued and running jobs, in the order in which they get an account. */
export function openJobs(ctx: Context): NightJob[] {
  return jobs.select(ctx, "status IN ('queued', 'running') ORDER BY is_first DESC, position");
}

/** Newest first. A limit of -1 is none. */
export function finishedJobs(ctx: Context, limit: number): NightJob[] {
  return jobs.select(ctx, "+status IN ('done', 'failed') ORDER BY ended_at DESC LIMIT ?", limit);
}

export function jobsWithNews(ctx: Context): NightJob[] {
  return jobs.select(ctx, "is_news = 1 ORDER BY position");
}

export function unreadJobs(ctx: Context): NightJob[] {
  return jobs.select(ctx, `${UNREAD} ORDER BY position`);
}

/** A job and its follow-ups, oldest first. */
export function jobsInSession(ctx: Context, sessionId: string): NightJob[] {
  return jobs.select(ctx, "record ->> 'sessionId' = ? ORDER BY position", sessionId);
}

export function jobsEndedSince(ctx: Context, time: number): NightJob[] {
  return jobs.select(ctx, "ended_at >= ? ORDER BY +position", time);
}

export function countJobs(ctx: Context): Record<JobStatus, number> {
  const count = (status: JobStatus): number => jobs.count(ctx, "status = ?", status);
  return { queued: count("queued"), running: count("running"), done: count("done"), failed: count("failed") };
}

// The subquery reads only the index of ids, which is much smaller than the jobs' text.
function withId(condition: string): string {
  return `position IN (SELECT position FROM jobs WHERE ${condition})`;
}

function putJob(ctx: Context, job: NightJob): NightJob {
  const flags = { is_first: job.isFirst ? 1 : 0, is_news: job.isNews ? 1 : 0 };
  return jobs.put(ctx, { id: job.id, status: job.status, ended_at: job.endedAt ?? null, ...flags }, job);
}

/** The jobs on other machines that have not been collected yet, as last seen. */
export function sentJobs(ctx: Context): NightJob[] {
  return sent.select(ctx, "true ORDER BY rowid");
}

export function putSent(ctx: Context, job: NightJob): void {
  sent.put(ctx, { id: job.id }, job);
}

export function deleteSent(ctx: Context, id: string): void {
  sent.delete(ctx, "id = ?", id);
}

export function recordQuota(ctx: Context, accountId: string, percent: number): void {
  withDatabase(ctx, QUEUE, (database) => {
    database.run("INSERT INTO quota VALUES (?, ?, ?)", [ctx.now(), accountId, percent]);
    // The last 1,000 rows stay whatever their age, so that a clock that jumps ahead does not reset the week's budget.
    database.run("DELETE FROM quota WHERE at < ? AND rowid < last_insert_rowid() - 1000", [ctx.now() - WEEK]);
  });
}

/** How far jobs have moved each account's weekly meter in the last seven days, by account id. */
export function quotaUsed(ctx: Context): Map<string, number> {
  const sql = "SELECT account, sum(percent) AS percent FROM quota WHERE at BETWEEN ? AND ? GROUP BY account";
  const rows = withDatabase(ctx, QUEUE, (database) => database.query(sql).values(ctx.now() - WEEK, ctx.now() + MINUTE));
  return new Map(rows as [string, number][]);
}

/** Only the holder of this lock may run jobs. The operating system releases it if the process dies. */
export function lockBatch(ctx: Context, waitMs: number): Promise<Disposable | undefined> {
  return acquireMutex(ctx, "overnight", waitMs);
}

export async function isBatchRunning(ctx: Context): Promise<boolean> {
  using lock = await lockBatch(ctx, 0);
  return !lock;
}
