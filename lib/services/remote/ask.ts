// Sends a request to another machine over ssh, and explains each way in which that can fail.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { parseJson } from "../../core/json.ts";
import { readSetting } from "../../core/settings.ts";
import { oneLine, truncate } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { runOverSsh, type SshFailure, sshFailure } from "../../os/ssh.ts";
import { DEADLINE_SECONDS } from "./machines.ts";
import { MAX_MESSAGE_BYTES, PROTOCOL, type RemoteRequest, Reply, replyLine, SERVE_COMMAND } from "./protocol.ts";

export type RemoteResult<Output> = { host: string } & (
  | { output: Output; version: string; trouble?: undefined }
  | { trouble: MachineFailure }
);

const COMMAND_NOT_FOUND = 127;

/** Returns the answer or throws the failure. Show its text only through `oneLine` or `printable`. */
export async function ask<Input, Output>(
  ctx: Context,
  host: string,
  request: RemoteRequest<Input, Output>,
  input: NoInfer<Input>,
): Promise<Output> {
  const outcome = await tryAsking(ctx, host, request, input);
  if (outcome.trouble) throw machineError(outcome.trouble);
  return outcome.output;
}

/** Like `ask`, but returns a failure instead of throwing it, for asking several machines at once. */
export async function tryAsking<Input, Output>(
  ctx: Context,
  host: string,
  request: RemoteRequest<Input, Output>,
  input: NoInfer<Input>,
): Promise<RemoteResult<Output>> {
  const stdin = JSON.stringify({ fleet: PROTOCOL, request: request.name, input });
  if (Buffer.byteLength(stdin) > MAX_MESSAGE_BYTES) {
    throw new KitError("ValidationError", `The request for ${host} is over the limit of 4 MiB.`);
  }
  const timeoutMs = readSetting(ctx, DEADLINE_SECONDS) * SECOND + (request.workMs ?? 0);
  const result = await runOverSsh(ctx, host, SERVE_COMMAND, { stdin, timeoutMs, maxBytes: MAX_MESSAGE_BYTES });
  const failed = (kind: FailureKind, detail?: string): RemoteResult<Output> => ({
    host,
    trouble: describeFailure(host, kind, detail),
  });
  if (Buffer.byteLength(result.stdout) > MAX_MESSAGE_BYTES) return failed("huge");
  const reply = parseJson(Reply, replyLine(result.stdout));
  if (!reply && result.timedOut) return failed("timeout", `${timeoutMs / SECOND} s`);
  const fallback = result.code === COMMAND_NOT_FOUND ? "no-kit" : "garbled";
  if (!reply) return failed(sshFailure(result) ?? fallback, result.stderr.trim().split("\n").at(-1));
  if (reply.fleet > PROTOCOL) return failed("new-kit", reply.version);
  if (reply.fleet < PROTOCOL || reply.unsupported) return failed("old-kit", reply.version);
  if (reply.error !== undefined) return failed("failed", reply.error);
  const output = v.safeParse(request.output, reply.output, { abortEarly: true });
  return output.success ? { host, output: output.output, version: reply.version } : failed("garbled");
}

type FailureKind = SshFailure | "timeout" | "no-kit" | "old-kit" | "new-kit" | "garbled" | "huge" | "failed";

/** `command` is run on this machine, and `advice` is a sentence that ends with it. */
export type MachineFailure = { kind: FailureKind; problem: string; advice?: string; command: string };

export function machineError({ problem, advice }: MachineFailure): KitError {
  return new KitError("ProcessError", problem, advice);
}

/** `detail` is the other machine's own text, or ssh's. */
function describeFailure(host: string, kind: FailureKind, detail = ""): MachineFailure {
  const said = truncate(oneLine(redactSecrets(detail.slice(0, 4000))).trim(), 600);
  const aside = said && ` (${said.replace(/\.$/, "")})`;
  const look = `ssh ${host} true`;
  const wordings: Record<FailureKind, [problem: string, lead: string, command: string]> = {
    "unknown-host-key": [`The host key of ${host} is not known here.`, "Check its fingerprint and accept it", look],
    "changed-host-key": [
      `The host key of ${host} has changed, so it may be another machine.`,
      "Find out why before you trust it. For details",
      look,
    ],
    "no-key": [
      `${host} accepted none of your SSH keys.`,
      "Load yours with ssh-add, or make one with ssh-keygen, and copy it there",
      `ssh-copy-id ${host}`,
    ],
    "unknown-name": [`No machine is called ${host}.`, "Check the name, or give it a Host entry in ~/.ssh/config", look],
    unreachable: [`${host} cannot be reached${aside}.`, "Check that it is on and has Remote Login or sshd", look],
    timeout: [`${host} did not answer in ${said}.`, "Check that it is awake and on the network", look],
    "no-kit": [
      `overkit is missing on ${host}, or too old to answer.`,
      "Log in there to run its install.sh",
      `ssh ${host}`,
    ],
    "old-kit": [`overkit ${said} on ${host} is too old.`, "Update it", overkitOn(host, "update")],
    "new-kit": [`overkit ${said} on ${host} is too new for this one.`, "Update this machine", "overkit update"],
    garbled: [`The reply from ${host} makes no sense${aside}.`, "Check overkit there", overkitOn(host, "doctor")],
    huge: [`The reply from ${host} is over the limit of 4 MiB.`, "See what its shell prints", look],
    failed: [`On ${host}: ${said}`, "", overkitOn(host, "doctor")],
  };
  const [problem, lead, command] = wordings[kind];
  return { kind, problem, command, advice: lead ? `${lead}: ${command}` : undefined };
}

export function isOffline({ kind }: MachineFailure): boolean {
  return kind === "unreachable" || kind === "timeout" || kind === "unknown-name";
}

/** Uses a login shell, because update and doctor need the user's PATH. That PATH may not include overkit. */
export function overkitOn(host: string, verb: "update" | "doctor"): string {
  return `ssh -t ${host} '$SHELL -lic "~/.local/bin/overkit ${verb}"'`;
}
