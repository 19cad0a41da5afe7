// bun scripts/commands-page.ts   renews docs/commands.md
import { join } from "node:path";
import { COMMAND_LINES, SHARED_VERBS } from "../bin/overkit.ts";
import { renderHelp, visibleVerbs } from "../lib/core/cli.ts";
import type { Command, CommandGroup } from "../lib/core/command.ts";

export const COMMANDS_PAGE = join(import.meta.dir, "../docs/commands.md");

type Entry = { path: string[]; node: Command | CommandGroup };

/** Every executable and verb that help lists, parents first. */
export async function everyCommand(): Promise<Entry[]> {
  const roots = await Promise.all(
    Object.entries(COMMAND_LINES).map(async ([name, load]) => ({ path: [name], node: (await load()).cli })),
  );
  // What `overkit` shares with another executable is listed once, under that one.
  const isExecutable = (node: Entry["node"]): boolean => roots.some((root) => root.node === node);
  const withVerbs = async (entry: Entry): Promise<Entry[]> => {
    const verbs = "verbs" in entry.node ? await visibleVerbs(entry.node) : [];
    const below = verbs.filter(
      ([verb, node]) => !isExecutable(node) && !(entry.path.join() === "overkit" && verb in SHARED_VERBS),
    );
    const entries = await Promise.all(below.map(([verb, node]) => withVerbs({ path: [...entry.path, verb], node })));
    return [entry, ...entries.flat()];
  };
  return (await Promise.all(roots.map(withVerbs))).flat();
}

export async function commandsPage(): Promise<string> {
  const sections = (await everyCommand()).map(async ({ path, node }) => {
    const name = path.join(" ");
    return `${path.length > 1 ? "###" : "##"} ${name}\n\n\`\`\`text\n${await renderHelp(name, node)}\n\`\`\``;
  });
  const paragraphs = [
    "# Commands",
    "The `--help` of every command. `bun scripts/commands-page.ts` writes this page.",
    Object.keys(COMMAND_LINES)
      .map((name) => `[${name}](#${name})`)
      .join(" · "),
    "An everyday verb of `overkit` is described under the executable that also has it. `overkit queue` is `overnight`, and `overkit codex` is `codex-swap`.",
    "A command exits with 0 on success, 1 on a failure and 2 on bad arguments. Results go to stdout, and notices to stderr.",
    ...(await Promise.all(sections)),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}

if (import.meta.main) await Bun.write(COMMANDS_PAGE, await commandsPage());
