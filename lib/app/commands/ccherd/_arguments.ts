// The arguments that several of ccherd's verbs take.

import { callerSession } from "../../../clients/claude/sessions.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { type Input, readPiped, tooLarge } from "../../../core/input.ts";
import { type Agent, requireAgent } from "../../../features/subagents/agent.ts";
import { callerOf } from "../../../features/subagents/sessions.ts";
import { agentsLike } from "../../../features/subagents/store.ts";

const TEXT: Input = {
  name: "The text",
  maxBytes: 500_000,
  limit: "500 kB",
  ifTooLarge: "Put it in a file, and name the file.",
};

export const NAME_ARGUMENT = {
  name: { type: "positional", required: true, description: "The subagent's name or id" },
} as const;

export function namedAgent(ctx: Context, typed: string): Agent {
  return requireAgent(agentsLike(ctx, typed), typed, callerOf(callerSession(ctx)));
}

/** A task or a message: the argument, the words after `--`, or with `-` the standard input. */
export async function readMessage(ctx: Context, argument: string | undefined, rest: string[]): Promise<string> {
  if (argument !== undefined && rest.length > 0) throw new KitError("UsageError", "Give the text once, in quotes.");
  const text = argument === "-" ? await readPiped(ctx, TEXT) : (argument ?? rest.join(" "));
  if (text.trim() === "") throw new KitError("UsageError", "The text is missing. Give it in quotes, or - for stdin.");
  if (Buffer.byteLength(text) > TEXT.maxBytes) throw tooLarge(TEXT);
  return text;
}
