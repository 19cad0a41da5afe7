import { afterAll, expect, test } from "bun:test";
import { COMMAND_LINES } from "../../bin/overkit.ts";
import { ALL_SETTINGS, findSetting } from "../../lib/app/settings/files.ts";
import { parseInvocation } from "../../lib/core/cli.ts";
import { type Command, type CommandGroup, splitAtDashes } from "../../lib/core/command.ts";
import { everyCommand } from "../../scripts/commands-page.ts";
import { contextIn } from "../support/context.ts";
import { releasedSource } from "../support/release.ts";
import { Sandbox } from "../support/sandbox.ts";
import { codeSpans, commandsIn, PAGES, pagesIn } from "./pages.ts";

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
  if (/^(overkit|cswap)$/.test(name) && verb === "config" && action !== "list" && key && !isPlaceholder(key)) {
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

function shellLines(pages: typeof PAGES) {
  const blocks = pages.flatMap((page) => page.blocks).filter(({ language }) => /^(sh|console)$/.test(language ?? ""));
  return blocks.flatMap(({ body }) => body.split("\n"));
}

function spansOf(pages: typeof PAGES) {
  return pages.flatMap(({ path, prose }) => {
    const owner = TABLE_OWNERS[path];
    const firstCells = owner ? (/^\| Command .*?\n\n/ms.exec(prose)?.[0].match(/^\| `[^|]*/gm) ?? []) : [];
    const current = path === OLD_COMMANDS.path ? prose.replace(OLD_COMMANDS.cells, "") : prose;
    return [...codeSpans(current), ...firstCells.flatMap(codeSpans).map((span) => `${owner} ${span}`)];
  });
}

test("every line of a shell block parses, and so does every example in the help", async () => {
  const examples = (await everyCommand()).flatMap(({ node }) => node.examples);
  expect(await faultsIn([...shellLines(PAGES), ...examples], true)).toEqual([]);
});

test("every command in a sentence or a table has the verbs and flags that it shows", async () => {
  expect(await faultsIn(spansOf(PAGES), false)).toEqual([]);
});

test("every command, flag and setting in 0.1.0's manual is still there", async () => {
  const pages = pagesIn(releasedSource());
  const page = (name: string) => pages.find(({ path }) => path === `docs/${name}.md`);
  const helps = page("commands")?.blocks.map(({ body }) => body) ?? [];
  const examples = helps.flatMap((help) => help.split("EXAMPLES")[1]?.split("\n") ?? []);
  const flags = helps.flatMap((help) => {
    const command = /^USAGE ([a-z -]+)/m.exec(help)?.[1]?.replace(/config \w+/, "$& <key>");
    return [...help.matchAll(/^ +(?:-\w, )?(--[\w-]+)/gm)].map(([, flag]) => `${command} ${flag}`);
  });
  const keys = page("settings")?.prose.match(/(?<=^\| `)\w+\.[\w.]+(?=`)/gm) ?? [];
  expect(await faultsIn([...shellLines(pages), ...examples], true)).toEqual([]);
  for (const lines of [spansOf(pages), flags, keys.map((key) => `overkit config get ${key}`)]) {
    expect(lines.length).toBeGreaterThan(20);
    expect(await faultsIn(lines, false)).toEqual([]);
  }
});
