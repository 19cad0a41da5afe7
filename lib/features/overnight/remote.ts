// The requests that a machine's night queue answers, for `--on`.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { expandPath } from "../../core/paths.ts";
import { SECOND } from "../../core/time.ts";
import { ask } from "../../services/remote/ask.ts";
import { folderOnOtherMachine, resolveMachine } from "../../services/remote/machines.ts";
import { Count, defineRequest, Label } from "../../services/remote/protocol.ts";
import { describeQueued, enqueue, type JobRequest, ownPool, resolveDay } from "./enqueue.ts";
import { type JobListing, jobJson, readListing, readResults } from "./listing.ts";
import { removeJob } from "./work.ts";

const text = v.optional(v.string());
const ListedJob = v.looseObject({
  id: Label,
  prompt: v.string(),
  status: v.picklist(["queued", "running", "done", "failed"]),
  after: text,
  problem: text,
  branch: text,
  warnings: v.optional(v.array(v.string())),
});

export const ADD_JOB = defineRequest({
  name: "overnight-add",
  input: v.object({
    prompt: v.string(),
    first: v.optional(v.boolean()),
    model: text,
    after: text,
    repo: text,
    account: text,
    pool: text,
  }),
  output: v.object({ job: ListedJob, message: v.string() }),
  async answer(ctx, { pool, ...request }) {
    const job = await enqueue(ctx, request, { cwd: ctx.paths.home, pool });
    return { job: jobJson(job), message: describeQueued(ctx, job) };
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

/** The job keeps this machine's pool, and its repository is at the same place relative to home. */
export async function addOn(
  ctx: Context,
  typed: string,
  request: JobRequest,
): Promise<{ job: object; message: string }> {
  const host = resolveMachine(ctx, typed);
  const repo = request.repo === undefined ? undefined : expandPath(request.repo, ctx.paths.home, ctx.cwd);
  const { job, message } = await ask(ctx, host, ADD_JOB, {
    ...request,
    after: resolveDay(request.after, ctx.now()),
    repo: repo && folderOnOtherMachine(ctx, repo),
    pool: request.account === undefined ? await ownPool(ctx, request.repo) : undefined,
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
