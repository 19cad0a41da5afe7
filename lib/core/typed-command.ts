// What a feature needs to answer a slash command, such as /swap or /handoff, in either client.
import type { Context } from "./context.ts";

export type TypedCall = {
  /** What followed the command, as typed. */
  text: string;
  /** The same, split at white space. */
  words: string[];
  /** Absent when the command comes from a shell outside any session. */
  sessionId?: string;
  transcriptPath?: string;
  lastMessageId?: string;
  cwd: string;
  /** Run as a program, which the model does in the middle of a turn. */
  isFromShell?: boolean;
};

/** An `answer` is shown to the user and ends the command. Without one, its skill runs, with `context` for the model. */
export type TypedReply = { answer?: string; context?: string };

/**
 * A thrown error becomes the answer. Both routes ask in turn, so a handler that leaves the command to its skill may be
 * called twice.
 */
export type TypedHandler = (ctx: Context, call: TypedCall) => Promise<TypedReply>;

export function splitWords(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}

/** The client indents an answer and puts the plugin's name before it. */
export function answerColumns(ctx: Context): number {
  return Math.max(40, ctx.columns() - 8);
}

/** The slash commands that overkit answers itself. Each needs a handler in lib/app/slash/table.ts, and a skill. */
const TYPED_COMMAND_NAMES = ["handoff", "queue", "followup", "swap"] as const;

export type TypedCommandName = (typeof TYPED_COMMAND_NAMES)[number];

/** The name of a command typed as `swap` or `overkit:swap`, or nothing if the command is not overkit's. */
export function typedCommandName(typed: string): TypedCommandName | undefined {
  return TYPED_COMMAND_NAMES.find((name) => typed === name || typed === `overkit:${name}`);
}
