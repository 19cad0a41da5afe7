// Answers a request that another machine has sent over ssh.
import * as v from "valibot";
import { version } from "../../../package.json";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { parseJson } from "../../core/json.ts";
import { withInstalledEnvironment } from "../../services/remote/environment.ts";
import {
  formatReply,
  MAX_MESSAGE_BYTES,
  PROTOCOL,
  type RemoteRequest,
  type Reply,
  RequestEnvelope,
} from "../../services/remote/protocol.ts";

// Everything that one machine can ask of another. To add a request, export `defineRequest({ name, … })` from a module,
// list it here under that name, and call `ask(ctx, host, request, input)`.
// biome-ignore lint/suspicious/noExplicitAny: each request has an input and an output of its own
export const REQUESTS: Record<string, () => Promise<RemoteRequest<any, any>>> = {
  status: async () => (await import("../../features/fleet/survey.ts")).STATUS,
  capped: async () => (await import("../../features/fleet/swap.ts")).CAPPED,
  "plan-swap": async () => (await import("../../features/fleet/swap.ts")).PLAN_SWAP,
  swap: async () => (await import("../../features/fleet/swap.ts")).SWAP,
  start: async () => (await import("../../features/fleet/start.ts")).START,
  sessions: async () => (await import("../../features/fleet/sessions.ts")).SESSIONS,
  logs: async () => (await import("../../features/fleet/sessions.ts")).LOGS,
  stop: async () => (await import("../../features/fleet/sessions.ts")).STOP,
  "book-terminal": async () => (await import("../../features/fleet/terminal.ts")).BOOK_TERMINAL,
  "overnight-add": async () => (await import("../../features/overnight/remote.ts")).ADD_JOB,
  "overnight-remove": async () => (await import("../../features/overnight/remote.ts")).REMOVE_JOB,
  "overnight-list": async () => (await import("../../features/overnight/remote.ts")).LIST_JOBS,
  "overnight-repo": async () => (await import("../../features/overnight/remote.ts")).FIND_REPO,
  "overnight-states": async () => (await import("../../features/overnight/remote.ts")).JOB_STATES,
  "overnight-take": async () => (await import("../../features/overnight/remote.ts")).TAKE_JOB,
  "overnight-diff": async () => (await import("../../features/overnight/remote.ts")).READ_DIFF,
  "overnight-close": async () => (await import("../../features/overnight/remote.ts")).CLOSE_JOB,
  "overnight-log": async () => (await import("../../features/overnight/remote.ts")).READ_LOG,
  "overnight-results": async () => (await import("../../features/overnight/remote.ts")).READ_RESULTS,
};

export async function serve(ctx: Context): Promise<void> {
  const outcome = await answer(ctx).catch((error) => ({ error: redactSecrets(describeError(error)) }));
  await ctx.print(formatReply({ fleet: PROTOCOL, version, ...outcome }));
}

async function answer(ctx: Context): Promise<Pick<Reply, "output" | "unsupported">> {
  const question = parseJson(RequestEnvelope, await ctx.stdin(MAX_MESSAGE_BYTES));
  if (!question) throw new KitError("ValidationError", "The request is not JSON of at most 4 MiB.");
  const load = Object.hasOwn(REQUESTS, question.request) ? REQUESTS[question.request] : undefined;
  if (!load || question.fleet !== PROTOCOL) return { unsupported: true };
  const request = await load();
  const input = v.safeParse(request.input, question.input);
  if (!input.success) throw new KitError("ValidationError", `The ${request.name} request is malformed.`);
  // The reply is the only thing on stdout, so anything that the request prints goes to stderr.
  return { output: await request.answer({ ...withInstalledEnvironment(ctx), print: ctx.notice }, input.output) };
}
