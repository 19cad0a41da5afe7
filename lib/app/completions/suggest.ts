// Tab completion. Suggestions come from the same definitions that parse the command line.

import type { ArgDef } from "citty";
import { readRoster } from "../../accounts/logins/roster.ts";
import { codexHomes } from "../../clients/codex/homes.ts";
import { visibleVerbs } from "../../core/cli.ts";
import type { Command, CommandGroup } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { readMachines } from "../../services/remote/machines.ts";

type Suggestion = [word: string, description: string];

const HELP: Suggestion = ["--help", "Show the options and examples"];

/** `path` is the command so far, such as cswap switch. `words` follow it, and the last one is still being typed. */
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
  return command.takesAccount ? claudeNames(ctx) : [];
}

function shortFlag(arg: ArgDef): string | undefined {
  return "alias" in arg ? `-${arg.alias}` : undefined;
}

function flagSuggestion([name, arg]: [string, ArgDef]): Suggestion {
  if (arg.default !== true) return [`--${name}`, arg.description ?? ""];
  return [`--no-${name}`, "negativeDescription" in arg ? (arg.negativeDescription ?? "") : ""];
}

/** The values that an argument can take on this machine. Finding them reads no login and starts no program. */
async function valuesOf(ctx: Context, path: string[], name: string, arg: ArgDef): Promise<Suggestion[]> {
  if ("options" in arg) return (arg.options ?? []).map((option) => [option, ""]);
  const isCodex = path.some((word) => word.startsWith("codex"));
  if (name === "account")
    return isCodex ? codexHomes(ctx).map(({ name }) => [name, "Codex account"]) : claudeNames(ctx);
  if (name === "host" && path.at(-1) !== "add") return readMachines(ctx).map((host) => [host, "Machine"]);
  if (name !== "key" || !["overkit", "cswap"].includes(path[0] ?? "")) return [];
  return (await import("../settings/files.ts")).ALL_SETTINGS.map(({ key, description }) => [key, description]);
}

function claudeNames(ctx: Context): Suggestion[] {
  const { accounts } = readRoster(ctx);
  return accounts.map(({ alias, email, number }) => {
    const isOwnEmail = email !== "" && accounts.filter((other) => other.email === email).length === 1;
    return [alias ?? (isOwnEmail ? email : String(number)), `Account ${number}, ${email}`];
  });
}
