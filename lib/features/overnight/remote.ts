// The requests that a machine's night queue answers, for `--on`.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { expandPath } from "../../core/paths.ts";
import { SECOND } from "../../core/time.ts";
import { ask } from "../../services/remote/ask.ts";
import { folderOnOtherMachine, resolveMachine } from "../../services/remote/machines.ts";
import { Count, defineRequest, Label } from "../../services/remote/protocol.ts";
import { askedClients, HOME_CLIENT, isOtherAccount, leavesHome } from "../../services/runner/clients.ts";
import { readLog } from "../../services/runner/log.ts";
import { allowsCodex, requireCodexAllowed } from "../projects/boundary.ts";
import { describeQueued, enqueue, type JobRequest, JobRequestSchema, ownPool, resolveDay } from "./enqueue.ts";
import { isFinished, type NightJob, NightJobSchema } from "./job.ts";
import { type JobListing, jobJson, readListing, readResults } from "./listing.ts";
import { findJob } from "./queue.ts";
import { jobLogPath } from "./settings.ts";
import { removeJob } from "./work.ts";

const text = v.optional(v.string());
const ListedJob = v.looseObject({
  ...v.pick(NightJobSchema, ["prompt", "status", "verdict", "after", "problem", "warnings"]).entries,
  id: Label,
  branch: text,
});

export type Queued = { job: ReturnType<typeof jobJson>; message: string };

export function queuedOutput(ctx: Context, job: NightJob): Queued {
  return { job: jobJson(job), message: describeQueued(ctx, job) };
}

export const ADD_JOB = defineRequest({
  name: "overnight-add",
  input: v.object({ ...JobRequestSchema.entries, pool: text }),
  output: v.object({ job: ListedJob, message: v.string() }),
  async answer(ctx, { pool, ...request }) {
    return queuedOutput(ctx, await enqueue(ctx, request, { cwd: ctx.paths.home, pool }));
  },
});

export const REMOVE_JOB = defineRequest({
  name: "overnight-remove",
  input: v.object({ id: v.string() }),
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

/** The job keeps this machine's pool, and its repository is at the same place relative to home. */
export async function addOn(ctx: Context, typed: string, request: JobRequest): Promise<Queued> {
  const host = resolveMachine(ctx, typed);
  const repo = request.repo === undefined ? undefined : expandPath(request.repo, ctx.paths.home, ctx.cwd);
  // The other machine may have no such mapping, and another default.
  const folder = allowsCodex(ctx, ctx.cwd) ? (repo ?? ctx.cwd) : ctx.cwd;
  if (
    request.review ||
    isOtherAccount(request.account) ||
    leavesHome(askedClients({ ...request, account: undefined }) ?? [])
  )
    requireCodexAllowed(ctx, folder);
  const { job, message } = await ask(ctx, host, ADD_JOB, {
    ...request,
    ...(!allowsCodex(ctx, folder) && { client: HOME_CLIENT, review: false }),
    after: resolveDay(request.after, ctx.now()),
    repo: repo && folderOnOtherMachine(ctx, repo),
    pool:
      request.account === undefined || isOtherAccount(request.account) ? await ownPool(ctx, request.repo) : undefined,
  });
  return { job, message: `${host}: ${message}` };
}

/** Sends the request to the machine that `--on` names, or without one answers it here. */
export function askQueue<Input, Output>(
  ctx: Context,
  on: string | undefined,
  request: Parameters<typeof ask<Input, Output>>[2],
  input: Input,
): Promise<Output> {
  return on === undefined ? request.answer(ctx, input) : ask(ctx, resolveMachine(ctx, on), request, input);
}
