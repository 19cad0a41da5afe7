// The near end of a request.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { readSetting } from "../../core/settings.ts";
import type { RunResult } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import { runOverSsh, sshFailure } from "../../os/ssh.ts";
import { MAX_MESSAGE_BYTES, PROTOCOL, Reply, type Request, replyLine, SERVE_COMMAND } from "./protocol.ts";
import { DEADLINE_SECONDS } from "./settings.ts";
import { describeTrouble, MachineError, type Trouble, type TroubleKind } from "./trouble.ts";

export type Outcome<Output> = { host: string } & (
  | { output: Output; version: string; trouble?: undefined }
  | { trouble: Trouble }
);

const COMMAND_NOT_FOUND = 127;

/** The machine's answer, or a `MachineError`. Pass any text in it through `oneLine` or `printable` before showing it. */
export async function ask<Input, Output>(
  ctx: Context,
  host: string,
  request: Request<Input, Output>,
  input: NoInfer<Input>,
): Promise<Output> {
  const outcome = await tryAsking(ctx, host, request, input);
  if (outcome.trouble) throw new MachineError(outcome.trouble);
  return outcome.output;
}

/** The same with the failure as a value, for asking several machines at once. */
export async function tryAsking<Input, Output>(
  ctx: Context,
  host: string,
  request: Request<Input, Output>,
  input: NoInfer<Input>,
): Promise<Outcome<Output>> {
  const stdin = JSON.stringify({ fleet: PROTOCOL, request: request.name, input });
  if (Buffer.byteLength(stdin) > MAX_MESSAGE_BYTES) {
    throw new KitError("ValidationError", `The request for ${host} is over the limit of 4 MiB.`);
  }
  const timeoutMs = readSetting(ctx, DEADLINE_SECONDS) * SECOND + (request.workMs ?? 0);
  const result = await runOverSsh(ctx, host, SERVE_COMMAND, { stdin, timeoutMs, maxBytes: MAX_MESSAGE_BYTES });
  const failed = (kind: TroubleKind, detail?: string): Outcome<Output> => ({
    host,
    trouble: describeTrouble(host, kind, detail),
  });
  if (Buffer.byteLength(result.stdout) > MAX_MESSAGE_BYTES) return failed("huge");
  const reply = parseJson(Reply, replyLine(result.stdout));
  if (!reply && result.timedOut) return failed("timeout", `${timeoutMs / SECOND} s`);
  if (!reply) return failed(whyNoReply(result), result.stderr.trim().split("\n").at(-1));
  if (reply.fleet > PROTOCOL) return failed("new-kit", reply.version);
  if (reply.fleet < PROTOCOL || reply.unsupported) return failed("old-kit", reply.version);
  if (reply.error !== undefined) return failed("failed", reply.error);
  const output = v.safeParse(request.output, reply.output, { abortEarly: true });
  return output.success ? { host, output: output.output, version: reply.version } : failed("garbled");
}

function whyNoReply(result: RunResult): TroubleKind {
  return sshFailure(result) ?? (result.code === COMMAND_NOT_FOUND ? "no-kit" : "garbled");
}
