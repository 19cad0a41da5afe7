// The far end of a request.
import * as v from "valibot";
import { version } from "../../../package.json";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { parseJson } from "../../core/json.ts";
import { withInstalledEnvironment } from "../../services/remote/environment.ts";
import { formatReply, MAX_MESSAGE_BYTES, PROTOCOL, Question, type Reply } from "../../services/remote/protocol.ts";
import { REQUESTS } from "./table.ts";

export async function serve(ctx: Context): Promise<void> {
  const outcome = await answer(ctx).catch((error) => ({ error: redactSecrets(describeError(error)) }));
  await ctx.print(formatReply({ fleet: PROTOCOL, version, ...outcome }));
}

async function answer(ctx: Context): Promise<Pick<Reply, "output" | "unsupported">> {
  const question = parseJson(Question, await ctx.stdin(MAX_MESSAGE_BYTES));
  if (!question) throw new KitError("ValidationError", "The request is not JSON of at most 4 MiB.");
  const load = Object.hasOwn(REQUESTS, question.request) ? REQUESTS[question.request] : undefined;
  if (!load || question.fleet !== PROTOCOL) return { unsupported: true };
  const request = await load();
  const input = v.safeParse(request.input, question.input);
  if (!input.success) throw new KitError("ValidationError", `The ${request.name} request is malformed.`);
  // Stdout is the reply's alone.
  return { output: await request.answer({ ...withInstalledEnvironment(ctx), print: ctx.notice }, input.output) };
}
