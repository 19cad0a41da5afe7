// What two machines say to each other: one JSON request on stdin, and one line of JSON back on stdout.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { oneLine, truncate } from "../../core/text.ts";

/** Goes up only when a request changes so that an older overkit would misread it. A new request leaves it as it is. */
export const PROTOCOL = 1;

export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;

/** Where install puts the program. sh, zsh and fish all read this alike, and none needs a PATH for it. */
const REMOTE_FLEET = "~/.local/lib/overkit/bin/fleet";
export const SERVE_COMMAND = `${REMOTE_FLEET} serve`;
export const TERMINAL_COMMAND = `${REMOTE_FLEET} terminal`;

/** Both ends of one kind of request. `ask` sends it, and `answer` runs on the other machine. */
export type RemoteRequest<Input, Output> = {
  /** Its key in `REQUESTS`. */
  name: string;
  input: v.GenericSchema<unknown, Input>;
  output: v.GenericSchema<unknown, Output>;
  /** How long the work may take there, beyond the time allowed for any answer. */
  workMs?: number;
  /** A thrown error reaches the asker as that machine's error. */
  answer(ctx: Context, input: Input): Promise<NoInfer<Output>>;
};

export function defineRequest<Input, Output>(request: RemoteRequest<Input, Output>): RemoteRequest<Input, Output> {
  return request;
}

export const RequestEnvelope = v.object({ fleet: v.number(), request: v.string(), input: v.optional(v.unknown()) });

export const Reply = v.object({
  fleet: v.number(),
  version: v.pipe(v.string(), v.regex(/^\d{1,9}\.\d{1,9}\.\d{1,9}([-+][a-zA-Z\d.]{1,40})?$/)),
  output: v.optional(v.unknown()),
  error: v.optional(v.string()),
  /** Set when overkit there does not know this request or this protocol. */
  unsupported: v.optional(v.boolean()),
});

export type Reply = v.InferOutput<typeof Reply>;

/** A shell's start-up files may print before it, and without a line end. */
export function formatReply({ fleet, ...rest }: Reply): string {
  return `\n${JSON.stringify({ fleet, ...rest })}`;
}

export function replyLine(stdout: string): string | undefined {
  return stdout.split("\n").findLast((line) => line.startsWith('{"fleet":'));
}

/** Text from another machine. Parsing cuts it to one short line with no control characters. */
export const Label = v.pipe(
  v.string(),
  v.transform((text) => truncate(oneLine(text.slice(0, 2000)), 300)),
);

export const Time = v.pipe(v.number(), v.minValue(0), v.maxValue(8e15));

export const Amount = v.pipe(v.number(), v.finite(), v.minValue(0));

export const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
