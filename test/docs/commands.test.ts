import { afterAll, expect, test } from "bun:test";
import { COMMAND_LINES } from "../../bin/overkit.ts";
import { ALL_SETTINGS } from "../../lib/app/settings/files.ts";
import { findSetting } from "../../lib/app/settings/names.ts";
import { parseInvocation } from "../../lib/core/cli.ts";
import { type Command, type CommandGroup, splitAtDashes } from "../../lib/core/command.ts";
import { everyCommand } from "../../scripts/commands-page.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";
import { codeSpans, commandsIn, PAGES } from "./pages.ts";

/** The pages whose table of commands leaves out the executable. */
const TABLE_OWNERS: Record<string, string> = { "docs/subagents.md": "ccherd", "docs/overnight.md": "overnight" };
/** A verb that is answered before the parser loads, and the label of a note to the model. */
const UNPARSED = /^(fleet serve|overkit usage)$/;
/** The first column holds the replaced tools' commands. */
const OLD_COMMANDS = { path: "docs/moving-in.md", cells: /^\| `swap-guard [^|]*/gm };

const box = new Sandbox({ kit: false });
afterAll(() => box[Symbol.asyncDispose]());

const isPlaceholder = (word = "") => /^(<.*|…|[A-Z]+|--help|--version)$/.test(word);

/** The command that the words lead to, with its arguments. Nothing, if they stop at a group. */
async function resolve(node: Command | CommandGroup, argv: string[]): Promise<[Command, string[]] | undefined> {
  if (!("verbs" in node)) return [node, argv];
  if (isPlaceholder(argv[0])) return undefined;
  const [verb, ...rest] = node.verbs[argv[0] ?? ""] ? argv : (node.expand?.(contextIn(box), argv) ?? argv);
  if (verb === undefined) return undefined;
  const load = node.verbs[verb];
  if (!load) throw new Error(`no verb ${verb}`);
  return await resolve((await load()).default, rest);
}

/** A whole line has to parse. One in a sentence may lack arguments, but not name an unknown flag. */
async function check([name = "", ...argv]: string[], isWhole: boolean) {
  const executable = Object.hasOwn(COMMAND_LINES, name) ? await COMMAND_LINES[name]?.() : undefined;
  if (!executable || UNPARSED.test([name, ...argv].join(" "))) return false;
  const [command, words = []] = (await resolve(executable.cli, argv)) ?? [];
  if (!command || words.includes("--help")) return true;
  if (isWhole) await parseInvocation(command, words);
  for (const [, flag = ""] of splitAtDashes(words).own.map((word) => /^--([\w-]+)/.exec(word) ?? [])) {
    if (flag && !command.args?.[flag] && !command.args?.[flag.replace(/^no-/, "")])
      throw new Error(`no flag --${flag}`);
  }
  const [verb, action, key] = argv;
  if (name !== "ccherd" && verb === "config" && action !== "list" && key && !isPlaceholder(key)) {
    findSetting(ALL_SETTINGS, key);
  }
  return true;
}

async function faultsIn(lines: string[], isWhole: boolean) {
  const faults: string[] = [];
  let checked = 0;
  for (const line of lines) {
    for (const command of commandsIn(isWhole ? line : line.replace(/[[\]]/g, ""))) {
      try {
        if (await check(command, isWhole)) checked++;
      } catch (error) {
        faults.push(`${line}: ${(error as Error).message}`);
      }
    }
  }
  expect(checked + faults.length).toBeGreaterThanOrEqual(Math.min(40, lines.length));
  return faults;
}

test("a wrong verb, flag or setting is found, and so is a missing argument", async () => {
  const wrong = ["cswap swich a", "git diff | ccherd spawn a b --modle c", "overkit config set no.such 1", "cswap dir"];
  expect(await faultsIn(wrong, true)).toHaveLength(4);
  expect(await faultsIn(wrong, false)).toHaveLength(3);
});

test("every line of a shell block parses, and so does every example in the help", async () => {
  const blocks = PAGES.flatMap((page) => page.blocks).filter(({ language }) => /^(sh|console)$/.test(language ?? ""));
  const examples = (await everyCommand()).flatMap(({ node }) => node.examples);
  expect(await faultsIn([...blocks.flatMap(({ body }) => body.split("\n")), ...examples], true)).toEqual([]);
});

test("every command in a sentence or a table has the verbs and flags that it shows", async () => {
  const spans = PAGES.flatMap(({ path, prose }) => {
    const owner = TABLE_OWNERS[path];
    const firstCells = owner ? (/^\| Command .*?\n\n/ms.exec(prose)?.[0].match(/^\| `[^|]*/gm) ?? []) : [];
    const current = path === OLD_COMMANDS.path ? prose.replace(OLD_COMMANDS.cells, "") : prose;
    return [...codeSpans(current), ...firstCells.flatMap(codeSpans).map((span) => `${owner} ${span}`)];
  });
  expect(await faultsIn(spans, false)).toEqual([]);
});
