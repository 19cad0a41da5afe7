// The requests that a machine's night queue answers, for `--on`.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { SECOND } from "../../core/time.ts";
import { ask } from "../../services/remote/ask.ts";
import { resolveMachine } from "../../services/remote/machines.ts";
import { Count, defineRequest, Label } from "../../services/remote/protocol.ts";
import { readLog } from "../../services/runner/log.ts";
import { readDiff } from "./changes.ts";
import { closeMerged, discardJob, requireOnlyJobCommits } from "./close.ts";
import { describeQueued, enqueue, JobRequestSchema } from "./enqueue.ts";
import { isFinished, type NightJob, NightJobSchema, shortId } from "./job.ts";
import { type JobListing, jobJson, readListing, readResults } from "./listing.ts";
import { findJob, jobsInSession, patchJob, readJob } from "./queue.ts";
import { readAnswer, readPatch } from "./report.ts";
import { jobLogPath } from "./settings.ts";
import { repoAt, requireTrust } from "./trust.ts";
import { removeJob } from "./work.ts";

const text = v.optional(v.string());
const ListedJob = v.looseObject({
  ...v.pick(NightJobSchema, ["prompt", "status", "verdict", "after", "problem", "warnings"]).entries,
  id: Label,
  branch: text,
});

// These become the names of a file and a branch on the machine that asked.
const SafeNames = {
  id: v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  branch: v.optional(v.pipe(v.string(), v.regex(/^overnight\/[\w-]+$/))),
  sessionId: text,
};
const JobInput = v.object({ id: v.string() });

export type Queued = { job: ReturnType<typeof jobJson>; message: string };

export function queuedOutput(ctx: Context, job: NightJob): Queued {
  return { job: jobJson(job), message: describeQueued(ctx, job) };
}

export const ADD_JOB = defineRequest({
  name: "overnight-add",
  input: v.object({ ...JobRequestSchema.entries, pool: text, parent: text, restart: text }),
  output: v.object({ job: v.looseObject({ ...ListedJob.entries, ...SafeNames }), message: v.string() }),
  async answer(ctx, { pool, parent: id, restart, ...request }) {
    const parent = id === undefined ? undefined : findJob(ctx, id);
    if (parent?.code && restart) parent.code = { ...parent.code, from: restart, fromCommit: restart };
    return queuedOutput(ctx, await enqueue(ctx, request, { cwd: ctx.paths.home, pool, parent }));
  },
});

export const REMOVE_JOB = defineRequest({
  name: "overnight-remove",
  input: JobInput,
  output: v.string(),
  workMs: 45 * SECOND,
  answer: async (ctx, { id }) => await removeJob(ctx, id),
});

export const LIST_JOBS = defineRequest({
  name: "overnight-list",
  input: v.object({ all: v.boolean() }),
  output: v.object({ jobs: v.array(ListedJob), unlisted: Count }) as v.GenericSchema<unknown, JobListing>,
  answer: async (ctx, { all }) => readListing(ctx, all),
});

export const READ_RESULTS = defineRequest({
  name: "overnight-results",
  input: v.object({ id: text }),
  output: v.string(),
  answer: async (ctx, { id }) => readResults(ctx, id),
});

export const READ_LOG = defineRequest({
  name: "overnight-log",
  input: v.object({ id: v.string(), from: Count }),
  output: v.object({ text: v.string(), next: Count, hasMore: v.boolean(), isActive: v.boolean() }),
  async answer(ctx, { id, from }) {
    const job = findJob(ctx, id);
    return await readLog(jobLogPath(ctx, job.id), from, !isFinished(job));
  },
});

export const FIND_REPO = defineRequest({
  name: "overnight-repo",
  input: v.object({ repo: v.string() }),
  output: v.string(),
  async answer(ctx, request) {
    const repo = await repoAt(ctx, request.repo, ctx.paths.home);
    requireTrust(ctx, repo);
    return repo;
  },
});

export const JOB_STATES = defineRequest({
  name: "overnight-states",
  input: v.object({ ids: v.array(v.string()) }),
  output: v.array(v.pick(NightJobSchema, ["id", "status", "problem"])),
  answer: async (ctx, { ids }) =>
    ids.flatMap((id) => readJob(ctx, id) ?? []).map(({ id, status, problem }) => ({ id, status, problem })),
});

const Commit = v.optional(v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/)));

/** The job then counts as read here, since the asker shows it. */
export const TAKE_JOB = defineRequest({
  name: "overnight-take",
  input: JobInput,
  output: v.object({
    job: v.object({ ...NightJobSchema.entries, base: Commit, commit: Commit }),
    answer: v.string(),
    patch: text,
  }),
  async answer(ctx, { id }) {
    const job = findJob(ctx, id);
    patchJob(ctx, job.id, { isUnread: false });
    return { job, answer: readAnswer(job) ?? "", patch: readPatch(job) };
  },
});

export const READ_DIFF = defineRequest({
  name: "overnight-diff",
  input: JobInput,
  output: v.string(),
  workMs: 45 * SECOND,
  answer: (ctx, { id }) => readDiff(ctx, findJob(ctx, id)),
});

/** Answers with what had to stay. A branch that somebody has committed to here is left alone. */
export const CLOSE_JOB = defineRequest({
  name: "overnight-close",
  input: v.object({ id: v.string(), isMerged: v.boolean(), known: v.array(v.string()) }),
  output: v.string(),
  workMs: 45 * SECOND,
  async answer(ctx, { id, isMerged, known }) {
    const job = findJob(ctx, id);
    const unseen = jobsInSession(ctx, job.sessionId).find((one) => !known.includes(one.id) && !one.closedAs);
    if (unseen) return `The branch stays, for the follow-up ${shortId(unseen)}.`;
    if (!isMerged || !job.code) return await discardJob(ctx, job).then(() => "");
    await requireOnlyJobCommits(ctx, job, job.code);
    return await closeMerged(ctx, job, job.code);
  },
});

/** Sends the request to the machine that `--on` names, or without one answers it here. */
export function askQueue<Input, Output>(
  ctx: Context,
  on: string | undefined,
  request: Parameters<typeof ask<Input, Output>>[2],
  input: Input,
): Promise<Output> {
  return on === undefined ? request.answer(ctx, input) : ask(ctx, resolveMachine(ctx, on), request, input);
}
