// Every job, waiting or finished. Finished ones are reached only through an index; a plus keeps SQLite off a worse one.
import type { Database } from "bun:sqlite";
import type { Context } from "../../core/context.ts";
import { type DatabaseSpec, openDatabase, selectRecords } from "../../core/database.ts";
import { KitError } from "../../core/errors.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE, WEEK } from "../../core/time.ts";
import type { NightJob, Status } from "./job.ts";

export const QUEUE: DatabaseSpec = {
  name: "overnight",
  migrations: [
    `CREATE TABLE jobs (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL,
       is_first INTEGER NOT NULL, is_news INTEGER NOT NULL, ended_at INTEGER, record TEXT NOT NULL);
     CREATE INDEX jobs_by_status ON jobs (status);
     CREATE INDEX jobs_by_end ON jobs (ended_at);
     CREATE INDEX jobs_with_news ON jobs (is_news) WHERE is_news = 1;
     CREATE TABLE quota (at INTEGER NOT NULL, account TEXT NOT NULL, percent REAL NOT NULL)`,
  ],
};

/** Adds the jobs in this order, leaving out any whose id is already there. */
export function insertJobs(ctx: Context, jobs: NightJob[]): void {
  const insert = database(ctx).query("INSERT OR IGNORE INTO jobs VALUES (NULL, ?, ?, ?, ?, ?, ?)");
  database(ctx)
    .transaction(() => {
      for (const job of jobs) insert.run(job.id, ...columnsOf(job));
    })
    .immediate();
}

/** Changes some fields of the job as it is now. Returns nothing once the job has been removed. */
export function patchJob(ctx: Context, id: string, fields: Partial<NightJob>): NightJob | undefined {
  const sql = "UPDATE jobs SET status = ?, is_first = ?, is_news = ?, ended_at = ?, record = ? WHERE id = ?";
  return database(ctx)
    .transaction(() => {
      const stored = readJob(ctx, id);
      const job = stored && { ...stored, ...fields };
      if (job) database(ctx).run(sql, [...columnsOf(job), id]);
      return job;
    })
    .immediate();
}

export function deleteJob(ctx: Context, id: string): void {
  database(ctx).run("DELETE FROM jobs WHERE id = ?", [id]);
}

export function readJob(ctx: Context, id: string): NightJob | undefined {
  return select(ctx, "id = ?", id)[0];
}

/** The job that a person means by its id or any part of it. */
export function findJob(ctx: Context, typed: string): NightJob {
  const part = typed.trim().toLowerCase();
  const matches = part ? select(ctx, `${withId("instr(id, ?) > 0")} ORDER BY position DESC LIMIT 6`, part) : [];
  // What `list` shows is the end of an id, which may also occur in the date of another.
  const shown = part.length >= 6 ? select(ctx, `${withId("substr(id, -length(?1)) = ?1")} LIMIT 2`, part) : [];
  const [job, rival] = shown.length === 1 ? shown : matches;
  if (job && !rival) return job;
  const message = job
    ? `"${oneLine(typed)}" fits several jobs, such as ${matches.map(({ id }) => id).join(", ")}.`
    : `There is no job "${oneLine(typed)}".`;
  throw new KitError("ValidationError", message, "See their ids with: overnight list --all");
}

/** The queued and running jobs, in the order in which they get an account. */
export function openJobs(ctx: Context): NightJob[] {
  return select(ctx, "status IN ('queued', 'running') ORDER BY is_first DESC, position");
}

/** Newest first. A limit of -1 is none. */
export function finishedJobs(ctx: Context, limit: number): NightJob[] {
  return select(ctx, "+status IN ('done', 'failed') ORDER BY ended_at DESC LIMIT ?", limit);
}

export function jobsWithNews(ctx: Context): NightJob[] {
  return select(ctx, "is_news = 1 ORDER BY position");
}

export function jobsEndedSince(ctx: Context, time: number): NightJob[] {
  return select(ctx, "ended_at >= ? ORDER BY +position", time);
}

export function countJobs(ctx: Context): Record<Status, number> {
  const query = database(ctx).query<{ jobs: number }, [Status]>("SELECT count(*) AS jobs FROM jobs WHERE status = ?");
  const count = (status: Status): number => query.get(status)?.jobs ?? 0;
  return { queued: count("queued"), running: count("running"), done: count("done"), failed: count("failed") };
}

function select(ctx: Context, condition: string, ...values: (string | number)[]): NightJob[] {
  return selectRecords(database(ctx), `SELECT record FROM jobs WHERE ${condition}`, ...values);
}

// Reads the index of ids, and not every job's text.
function withId(condition: string): string {
  return `position IN (SELECT position FROM jobs WHERE ${condition})`;
}

function columnsOf(job: NightJob): (string | number | null)[] {
  return [job.status, job.isFirst ? 1 : 0, job.isNews ? 1 : 0, job.endedAt ?? null, JSON.stringify(job)];
}

function database(ctx: Context): Database {
  return openDatabase(ctx, QUEUE);
}

// How much of each account's week the night jobs have used.

export function recordQuota(ctx: Context, accountId: string, percent: number): void {
  openDatabase(ctx, QUEUE).run("INSERT INTO quota VALUES (?, ?, ?)", [ctx.now(), accountId, percent]);
  // By count as well as by age, so that a clock that jumps ahead does not hand the week's budget out again.
  openDatabase(ctx, QUEUE).run("DELETE FROM quota WHERE at < ? AND rowid < last_insert_rowid() - 1000", [
    ctx.now() - WEEK,
  ]);
}

/** How far jobs have moved each account's weekly meter in the last seven days, by account id. */
export function quotaUsed(ctx: Context): Map<string, number> {
  const sql = "SELECT account, sum(percent) AS percent FROM quota WHERE at BETWEEN ? AND ? GROUP BY account";
  const query = openDatabase(ctx, QUEUE).query<{ account: string; percent: number }, [number, number]>(sql);
  return new Map(query.all(ctx.now() - WEEK, ctx.now() + MINUTE).map(({ account, percent }) => [account, percent]));
}

/** The right to run jobs. The system takes it back from a runner that dies. */
export function takeBatchTurn(ctx: Context, waitMs: number): Promise<Disposable | undefined> {
  return acquireMutex(ctx, "overnight", waitMs);
}

export async function isBatchRunning(ctx: Context): Promise<boolean> {
  using turn = await takeBatchTurn(ctx, 0);
  return !turn;
}
