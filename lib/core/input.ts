// What a user pipes in, names as a file or answers at a prompt. Text is taken whole, or refused with the cause.

import { statSync } from "node:fs";
import type { ConsolaInstance, PromptOptions } from "consola";
import { type Context, readStream } from "./context.ts";
import { errorCode, KitError, notUtf8 } from "./errors.ts";
import { openFile, unlessMissing } from "./files.ts";
import { spawn } from "./subprocess.ts";
import { oneLine } from "./text.ts";

export type Input = {
  /** The start of a sentence: "The export". */
  name: string;
  maxBytes: number;
  /** `maxBytes` as docs/limits.md gives it. */
  limit: string;
  ifTooLarge?: string;
};

export function readPiped(ctx: Context, input: Input): Promise<string> {
  return checked(input, () => ctx.stdin(input.maxBytes, { fatal: true }));
}

/** The path may be a pipe's, as with `<(…)`. */
export async function readNamed(path: string, input: Input): Promise<string> {
  const stats = unlessMissing(() => statSync(path));
  if (!stats || stats.isDirectory()) throw new KitError("ValidationError", `There is no file ${path}.`);
  if (stats.size > input.maxBytes) throw tooLarge(input);
  using file = openFile(path, "r");
  return await checked(input, () => readStream(file.descriptor, input.maxBytes, { fatal: true }));
}

export function tooLarge({ name, limit, ifTooLarge }: Input): KitError {
  return new KitError("ValidationError", `${name} is over the limit of ${limit}.`, ifTooLarge);
}

async function checked(input: Input, read: () => Promise<string>): Promise<string> {
  const notText = notUtf8("ValidationError", input.name);
  const text = await read().catch((error) => {
    throw errorCode(error) === "ERR_ENCODING_INVALID_ENCODED_DATA" ? notText : error;
  });
  if (Buffer.byteLength(text) > input.maxBytes) throw tooLarge(input);
  // UTF-16 with no byte-order mark passes for UTF-8.
  if (text.includes("\0")) throw notText;
  return text;
}

const SECRET: Input = {
  name: "The token",
  maxBytes: 64 * 1024,
  limit: "64 KiB",
  ifTooLarge: "Pipe in the token alone.",
};

// consola has no prompt that hides what is typed. `read` and `printf` are built in, so the secret is in no argv.
const READ_HIDDEN = `trap 'stty echo' EXIT; trap 'exit 130' INT; stty -echo; echo "$1" >&2; read -r line; printf %s "$line"`;

/** A secret from a pipe, or from the terminal without showing it. */
export async function readSecret(ctx: Context, prompt: string): Promise<string> {
  if (!ctx.isTerminal("stdin")) return (await readPiped(ctx, SECRET)).trim();
  const reader = spawn(ctx, ["/bin/sh", "-c", READ_HIDDEN, "sh", prompt], { stdin: "inherit" });
  return (await reader.stdout.text()).trim();
}

export function canPrompt(ctx: Context): boolean {
  return ctx.isTerminal("stdin") && ctx.isTerminal("stdout");
}

/** Asks for a yes or no, which defaults to no. Without a terminal it names `flag`, the way to say yes. */
export async function confirm(ctx: Context, question: string, flag: string): Promise<boolean> {
  const prompts = await prompter(ctx, question, flag);
  return (await prompts.prompt(question, { type: "confirm", initial: false, cancel: "undefined" })) === true;
}

/** Asks unless --yes was given. If the user declines, says that nothing was changed. */
export async function isDeclined(ctx: Context, question: string, yes: boolean | undefined): Promise<boolean> {
  if (yes || (await confirm(ctx, question, "--yes"))) return false;
  await ctx.notice("Nothing was changed.");
  return true;
}

/** Unlike `confirm`, this and the next three end the command when the user cancels. */
export async function askYesOrNo(ctx: Context, question: string, flag: string, initial = false): Promise<boolean> {
  return await ask(ctx, question, flag, { type: "confirm", initial });
}

export async function askText(ctx: Context, question: string, flag: string, usual = ""): Promise<string> {
  return await ask(ctx, question, flag, { type: "text", default: usual, placeholder: usual });
}

export async function askToPick(ctx: Context, question: string, flag: string, labels: Labels): Promise<string> {
  return await ask(ctx, question, flag, { type: "select", options: optionsOf(labels) });
}

export async function askToTick(ctx: Context, question: string, flag: string, labels: Labels): Promise<string[]> {
  const prompt = { type: "multiselect", options: optionsOf(labels), required: false } as const;
  // consola's types say that it returns the options, but it returns their values.
  return (await ask(ctx, `${question} (Space ticks, Enter goes on)`, flag, prompt)).map(String);
}

/** The label of each value that can be chosen. */
type Labels = Record<string, string>;

function optionsOf(labels: Labels): { value: string; label: string }[] {
  return Object.entries(labels).map(([value, label]) => ({ value, label }));
}

async function ask<Options extends PromptOptions>(ctx: Context, question: string, flag: string, options: Options) {
  const answer = await (await prompter(ctx, question, flag)).prompt(question, { ...options, cancel: "undefined" });
  if (answer === undefined) throw new KitError("ValidationError", "Cancelled. Nothing was changed.");
  return answer;
}

async function prompter(ctx: Context, question: string, flag: string): Promise<ConsolaInstance> {
  if (!canPrompt(ctx)) throw new KitError("UsageError", `There is no terminal to ask: ${question}`, `Pass ${flag}.`);
  const { createConsola } = await import("consola");
  return createConsola({ level: 3, stdout: process.stderr, stderr: process.stderr });
}

/** "20" or "20%", from `least` to 100. `name` is what the user gave it for. */
export function parsePercent(typed: string, name: string, least: number): number {
  const percent = Number(/^\s*(\d+(?:\.\d+)?)\s*%?\s*$/.exec(typed)?.[1]);
  if (percent >= least && percent <= 100) return percent;
  throw new KitError("UsageError", `${name} takes a percentage from ${least} to 100, not "${oneLine(typed)}".`);
}
