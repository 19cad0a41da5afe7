// What a command declares. It imports no parser, so a module that holds a command stays cheap for a hook to load.
import type { ArgsDef, ParsedArgs } from "citty";
import type { Context } from "./context.ts";
import { KitError } from "./errors.ts";

export type Invocation<Args extends ArgsDef> = {
  args: ParsedArgs<Args>;
  /** The positional arguments beyond the declared ones. Always empty unless the command is `variadic`. */
  words: string[];
  /** Everything after `--`, unparsed. Always empty unless the command declares `passthrough`. */
  rest: string[];
  /** Every value of a flag that was given more than once. */
  repeated(flag: string): string[];
};

export type Command<Args extends ArgsDef = ArgsDef> = {
  summary: string;
  examples: string[];
  args?: Args;
  variadic?: boolean;
  /** Any of a variadic command's words may be an account, so Tab offers those. */
  takesAccount?: boolean;
  passthrough?: boolean;
  /** Only overkit itself starts it, so it is left out of help and completions. */
  hidden?: boolean;
  /** Returns the exit code, or nothing for success. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most commands end without a return statement
  run(ctx: Context, invocation: Invocation<Args>): Promise<number | void>;
};

/** A verb is loaded only when it is run, from a module that exports it as its default. */
// biome-ignore lint/suspicious/noExplicitAny: each command has arguments of its own
export type Verb = () => Promise<{ default: Command<any> | CommandGroup }>;

export type CommandGroup = {
  summary: string;
  examples: string[];
  verbs: Record<string, Verb>;
  /** Turns arguments that start with no verb into ones that do: a default verb, a shorthand, an old spelling. */
  expand?(ctx: Context, argv: string[]): string[] | undefined;
  /** What to tell someone whose first word is no verb. */
  hint?: string;
  /** Help shows these rows instead of one for each verb. */
  tasks?: [task: string, verbs: string, purpose: string][];
  /** Rewrites the commands in an example or in advice as they are typed to this program. */
  respell?(text: string): Promise<string>;
  /** Where to look for a verb that this program lacks, the likeliest first. */
  otherPrograms?(): Promise<[name: string, group: CommandGroup][]>;
};

export const JSON_FLAG = { json: { type: "boolean", description: "Print JSON" } } as const;
export const YES_FLAG = { yes: { type: "boolean", alias: "y", description: "Do not ask" } } as const;

export function defineCommand<const Args extends ArgsDef>(command: Command<Args>): Command<Args> {
  return command;
}

/** The verbs of a group whose commands stand in its own file. */
export function verbsOf(commands: Record<string, Awaited<ReturnType<Verb>>["default"]>): Record<string, Verb> {
  return Object.fromEntries(Object.entries(commands).map(([name, one]) => [name, async () => ({ default: one })]));
}

export function splitAtDashes(argv: string[]): { own: string[]; rest: string[] } {
  const dashes = argv.indexOf("--");
  return dashes < 0 ? { own: argv, rest: [] } : { own: argv.slice(0, dashes), rest: argv.slice(dashes + 1) };
}

/** A flag's value as a whole number within a range. */
export function parseInteger(flag: string, text: string, range: { min: number; max: number }): number {
  if (/^\d+$/.test(text) && Number(text) >= range.min && Number(text) <= range.max) return Number(text);
  throw new KitError("UsageError", `${flag} takes a whole number from ${range.min} to ${range.max}, not "${text}".`);
}
