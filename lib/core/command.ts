import { type ParseArgsOptionsConfig, parseArgs as tokenize } from "node:util";
import { type ArgsDef, type ParsedArgs, parseArgs } from "citty";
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
  /** Started by the kit itself, so left out of help and completions. */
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

export async function parseInvocation(command: Command, argv: string[]): Promise<Invocation<ArgsDef>> {
  const { own, rest } = splitAtDashes(argv);
  const definitions = command.args ?? {};
  const { values, positionals, args } = parsePlainWords(own, definitions) ?? parseStrictly(own, definitions);
  const words = positionals.slice(Object.values(definitions).filter((arg) => arg.type === "positional").length);
  const unexpected = (command.variadic ? undefined : words[0]) ?? (command.passthrough ? undefined : rest[0]);
  if (unexpected !== undefined) throw new KitError("UsageError", `Unexpected argument: ${unexpected}.`);
  return { args, words, rest, repeated: (flag) => [values[flag] ?? []].flat().map(String) };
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

// Loading the parser takes a tenth of a short command's time, and a complete line of words and switches has no need of it.
function parsePlainWords(argv: string[], definitions: ArgsDef): Parsed | undefined {
  const isSwitch = (word: string): boolean => word.startsWith("--") && definitions[word.slice(2)]?.type === "boolean";
  const positionals = argv.filter((word) => !isSwitch(word));
  if (positionals.some((word) => word.startsWith("-"))) return undefined;
  const queue = [...positionals];
  const args: Record<string, unknown> = { _: positionals };
  for (const [name, arg] of Object.entries(definitions)) {
    args[name] = (arg.type === "positional" ? queue.shift() : argv.includes(`--${name}`) || undefined) ?? arg.default;
    if (args[name] === undefined && (arg.required ?? arg.type === "positional")) return undefined;
  }
  return { values: {}, positionals, args: args as ParsedArgs };
}

export type Parsed = { values: Record<string, unknown>; positionals: string[]; args: ParsedArgs };

/** Parses with citty after a strict pass, because citty alone would run `--dry-rn` for real. */
export function parseStrictly(argv: string[], definitions: ArgsDef): Parsed {
  const options: ParseArgsOptionsConfig = {};
  for (const [name, arg] of Object.entries(definitions)) {
    if (arg.type === "positional") continue;
    const short = "alias" in arg && typeof arg.alias === "string" ? { short: arg.alias } : {};
    options[name] = { type: arg.type === "boolean" ? "boolean" : "string", multiple: true, ...short };
  }
  try {
    const { values, positionals } = tokenize({ args: argv, options, allowPositionals: true, allowNegative: true });
    return { values, positionals, args: parseArgs(argv, definitions) };
  } catch (error) {
    const firstSentence = Bun.stripANSI((error as Error).message).split(/\. To specify|\n/)[0] ?? "";
    throw new KitError("UsageError", firstSentence.replace(/\.?$/, "."));
  }
}
