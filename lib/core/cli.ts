import { type ParseArgsOptionsConfig, parseArgs as parseStrictly } from "node:util";
import { type ArgsDef, parseArgs, renderUsage } from "citty";
import { version } from "../../package.json";
import { type Command, type CommandGroup, type Invocation, splitAtDashes } from "./command.ts";
import type { Context } from "./context.ts";
import { replaceIfDamaged } from "./database.ts";
import { describeError, expectedError, KitError } from "./errors.ts";
import { redactSecrets, reportBug } from "./failures.ts";
import { printJson } from "./json.ts";
import { fitMessage } from "./layout.ts";
import { nearestWord } from "./nearest.ts";
import { printable, table } from "./text.ts";

/** Runs an executable's command line and returns its exit code: 0, 1 for a failure, 2 for bad arguments. */
export async function runCli(
  ctx: Context,
  name: string,
  root: Command | CommandGroup,
  argv: string[],
): Promise<number> {
  const path = [name];
  const respell = "verbs" in root ? root.respell : undefined;
  try {
    if (argv[0] === "--version") await ctx.print(`${name} ${version}`);
    else return await dispatch(ctx, path, root, argv, respell);
    return 0;
  } catch (error) {
    const isAdvice = respell && error instanceof KitError && error.fix;
    const shown = isAdvice ? new KitError(error.type, error.message, await respell(error.fix)) : error;
    return await report(ctx, path, shown, splitAtDashes(argv).own.includes("--json"));
  }
}

async function dispatch(
  ctx: Context,
  path: string[],
  node: Command | CommandGroup,
  argv: string[],
  respell: CommandGroup["respell"],
): Promise<number> {
  const showHelp = async (): Promise<number> => {
    const examples = respell ? await Promise.all(node.examples.map(respell)) : node.examples;
    await ctx.print(await renderHelp(path.join(" "), { ...node, examples }));
    return 0;
  };
  if (!("verbs" in node)) {
    if (splitAtDashes(argv).own.some(isHelpFlag)) return await showHelp();
    return (await node.run(ctx, parseInvocation(node, argv))) ?? 0;
  }
  if (isHelpFlag(argv[0])) return await showHelp();
  const isVerb = (word = ""): boolean => Object.hasOwn(node.verbs, word);
  if (argv[0] === "help" && !isVerb("help"))
    return await dispatch(ctx, path, node, [...argv.slice(1), "--help"], respell);
  const [verb, ...rest] = isVerb(argv[0]) ? argv : (node.expand?.(ctx, argv) ?? argv);
  if (verb === undefined) return await showHelp();
  const load = isVerb(verb) ? node.verbs[verb] : undefined;
  const program = path.join(" ");
  if (!load) {
    const fix = (await suggestCommand(program, node, verb)) ?? node.hint;
    throw new KitError("UsageError", `Unknown ${verb.startsWith("-") ? "option" : "command"}: ${verb}.`, fix);
  }
  path.push(verb);
  try {
    return await dispatch(ctx, path, (await load()).default, rest, respell);
  } catch (error) {
    // `codex-swap doctor` is read as the name of an account, and fails as one.
    const wasShorthand = verb !== argv[0] && error instanceof KitError && error.type === "AccountNotFoundError";
    const fix = wasShorthand && (await suggestCommand(program, node, argv[0] ?? ""));
    throw fix ? new KitError("AccountNotFoundError", error.message, fix) : error;
  }
}

/** Names the programs that have this verb, or else the verb that it is a typo of. */
async function suggestCommand(program: string, group: CommandGroup, typed: string): Promise<string | undefined> {
  if (typed.startsWith("-")) return undefined;
  const others = (await group.otherPrograms?.()) ?? [];
  const owners = others.filter(([, { verbs }]) => Object.hasOwn(verbs, typed));
  // If overkit has the verb, it alone is suggested. It is the only program that groups its verbs by task.
  const likely = owners[0]?.[1].tasks ? owners.slice(0, 1) : owners;
  if (likely[0]) return `Try: ${likely.map(([name]) => `${name} ${typed}`).join(", or ")}`;
  for (const [name, { verbs }] of [[program, group] as const, ...others.filter(([, { tasks }]) => tasks)]) {
    const near = nearestWord(typed, Object.keys(verbs));
    if (near) return `Try: ${name} ${near}`;
  }
  return undefined;
}

export function parseInvocation<Args extends ArgsDef>(
  command: Pick<Command<Args>, "args" | "variadic" | "passthrough">,
  argv: string[],
): Invocation<Args> {
  const { own, rest } = splitAtDashes(argv);
  const definitions: ArgsDef = command.args ?? {};
  try {
    const flags = checkFlags(own, definitions);
    const args = parseArgs<Args>(own, definitions);
    const words = args._.slice(Object.values(definitions).filter((arg) => arg.type === "positional").length);
    const unexpected = (command.variadic ? undefined : words[0]) ?? (command.passthrough ? undefined : rest[0]);
    if (unexpected !== undefined) throw new Error(`Unexpected argument: ${unexpected}.`);
    return { args, words, rest, repeated: (flag) => [flags[flag] ?? []].flat().map(String) };
  } catch (error) {
    const firstSentence = Bun.stripANSI((error as Error).message).split(/\. To specify|\n/)[0] ?? "";
    throw new KitError("UsageError", firstSentence.replace(/\.?$/, "."));
  }
}

// citty accepts unknown flags, so it would run `--dry-rn` for real, and it keeps only the last value of a repeated one.
function checkFlags(argv: string[], definitions: ArgsDef): Record<string, unknown> {
  const options: ParseArgsOptionsConfig = {};
  for (const [name, arg] of Object.entries(definitions)) {
    if (arg.type === "positional") continue;
    const short = "alias" in arg && typeof arg.alias === "string" ? { short: arg.alias } : {};
    options[name] = { type: arg.type === "boolean" ? "boolean" : "string", multiple: true, ...short };
  }
  return parseStrictly({ args: argv, options, allowPositionals: true, allowNegative: true }).values;
}

function isHelpFlag(word: string | undefined): boolean {
  return word === "--help" || word === "-h";
}

async function report(ctx: Context, path: string[], error: unknown, asJson: boolean): Promise<number> {
  const expected = expectedError(error) ?? replaceIfDamaged(ctx, error);
  const isUsage = expected?.type === "UsageError";
  const message = redactSecrets(describeError(expected ?? error));
  if (asJson && !isUsage) {
    await printJson(ctx, { error: { type: expected?.type ?? "InternalError", message } });
  } else {
    const detail = expected ? message : await reportBug(ctx, path.join(" "), error);
    const text = `${path[0]}: ${printable(detail)}${isUsage ? `\nSee: ${path.join(" ")} --help` : ""}`;
    const isForReading = expected && ctx.isTerminal("stderr");
    await ctx.notice(isForReading ? fitMessage(text, ctx.columns()) : text);
  }
  return isUsage ? 2 : 1;
}

export async function renderHelp(name: string, node: Command | CommandGroup): Promise<string> {
  const examples = node.examples.map((example) => `  ${example}`).join("\n");
  return `${node.summary}\n\n${await usageOf(name, node)}\n\nEXAMPLES\n\n${examples}`;
}

/** Loads the verbs of a group whose names begin with `start`, leaving out hidden ones. */
export async function visibleVerbs(group: CommandGroup, start = ""): Promise<[string, Command | CommandGroup][]> {
  const verbs: [string, Command | CommandGroup][] = [];
  for (const [verb, load] of Object.entries(group.verbs)) {
    if (verb.startsWith(start)) verbs.push([verb, (await load()).default]);
  }
  return verbs.filter(([, node]) => !("hidden" in node && node.hidden));
}

async function usageOf(name: string, node: Command | CommandGroup): Promise<string> {
  if ("verbs" in node) {
    if (node.tasks) return `USAGE ${name} <COMMAND>\n\n${table(node.tasks)}`;
    const rows = (await visibleVerbs(node)).map(([verb, { summary }]) => [`  ${verb}`, summary]);
    return rows.length === 0 ? `USAGE ${name}` : `USAGE ${name} <COMMAND>\n\nCOMMANDS\n\n${table(rows)}`;
  }
  // citty colours its help even in a pipe, and opens with a title that the summary replaces.
  const text = Bun.stripANSI(await renderUsage({ meta: { name }, args: node.args }));
  return text.slice(text.indexOf("USAGE")).replace(/ +$/gm, "").trimEnd();
}
