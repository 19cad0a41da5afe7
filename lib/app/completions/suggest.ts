// What may come next on a command line, read from the same definitions that parse it.
import type { ArgDef } from "citty";
import type { Command, CommandGroup } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { visibleVerbs } from "../../core/help.ts";
import { claudeNames, type Suggestion, valuesOf } from "./values.ts";

const HELP: Suggestion = ["--help", "Show the options and examples"];

/** `path` names the node, and `words` follow it up to the cursor. The last is the one being typed. */
export async function suggest(
  ctx: Context,
  path: string[],
  node: Command | CommandGroup,
  words: string[],
): Promise<Suggestion[]> {
  if (!("verbs" in node)) return await suggestArguments(ctx, path, node, words);
  const isVerb = (word = ""): boolean => Object.hasOwn(node.verbs, word);
  const descend = async ([verb = "", ...rest]: string[] = []): Promise<Suggestion[]> => {
    const load = isVerb(verb) && rest.length > 0 ? node.verbs[verb] : undefined;
    return load ? await suggest(ctx, [...path, verb], (await load()).default, rest) : [];
  };
  if (words.length > 1) return await descend(isVerb(words[0]) ? words : node.expand?.(ctx, words));
  const shorthands = await descend(node.expand?.(ctx, words));
  if (words[0]?.startsWith("-")) return shorthands.length > 0 ? shorthands : [HELP];
  return [
    ...(await visibleVerbs(node, words[0]?.toLowerCase())).map(([verb, { summary }]): Suggestion => [verb, summary]),
    ...shorthands,
  ];
}

async function suggestArguments(
  ctx: Context,
  path: string[],
  command: Command,
  words: string[],
): Promise<Suggestion[]> {
  const args = Object.entries(command.args ?? {});
  const flags = args.filter(([, arg]) => arg.type !== "positional");
  const valued = (word = ""): [string, ArgDef] | undefined =>
    flags.find(([name, arg]) => arg.type !== "boolean" && [`--${name}`, shortFlag(arg)].includes(word));
  const before = words.slice(0, -1);
  if (before.includes("--")) return [];
  const awaited = valued(before.at(-1));
  if (!awaited && words.at(-1)?.startsWith("-")) return [...flags.map(flagSuggestion), HELP];
  const given = before.filter((word, index) => !word.startsWith("-") && !valued(before[index - 1]));
  const next = awaited ?? args.filter(([, arg]) => arg.type === "positional")[given.length];
  if (next) return await valuesOf(ctx, path, ...next);
  return command.takesAccount ? await claudeNames(ctx) : [];
}

function shortFlag(arg: ArgDef): string | undefined {
  return "alias" in arg ? `-${arg.alias}` : undefined;
}

function flagSuggestion([name, arg]: [string, ArgDef]): Suggestion {
  if (arg.default !== true) return [`--${name}`, arg.description ?? ""];
  return [`--no-${name}`, "negativeDescription" in arg ? (arg.negativeDescription ?? "") : ""];
}
