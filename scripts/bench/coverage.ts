// Sets the lists of works.ts against overkit's own tables. Hooks need no list, since all are timed.
import { COMMAND_LINES, SHARED_VERBS } from "../../bin/overkit.ts";
import { LOCAL_VERBS } from "../../lib/app/slash/handoff.ts";
import { SWAP_WORDS } from "../../lib/app/slash/swap.ts";
import { TYPED_COMMANDS } from "../../lib/app/slash/table.ts";
import type { Command, CommandGroup } from "../../lib/core/command.ts";
import { UNTIMED, WORKS } from "./works.ts";

/** Each verb or word that is neither timed nor excused, and each excuse for one that does not exist. */
export async function coverageGaps(): Promise<string[]> {
  const executables = Object.entries(COMMAND_LINES).map(async ([name, load]) => leaves(name, (await load()).cli));
  const names = [
    ...(await Promise.all(executables)).flat(),
    ...Object.keys(TYPED_COMMANDS).map((name) => `/${name}`),
    ...SWAP_WORDS.map(({ word }) => `/swap ${word}`),
    ...[...LOCAL_VERBS.keys()].map((word) => `/handoff ${word}`),
  ];
  const excused = Object.values(UNTIMED).flat();
  const isCovered = (name: string): boolean =>
    WORKS.some(([line]) => startsWith(line, name)) || excused.some((excuse) => startsWith(name, excuse));
  return [
    ...names.filter((name) => !isCovered(name)),
    ...excused.filter((excuse) => !names.some((name) => startsWith(name, excuse))),
  ];
}

async function leaves(name: string, node: Command | CommandGroup): Promise<string[]> {
  if (!("verbs" in node)) return [name];
  const own = Object.entries(node.verbs).filter(([verb, load]) => load !== SHARED_VERBS[verb]);
  const below = own.map(async ([verb, load]) => leaves(`${name} ${verb}`, (await load()).default));
  return (await Promise.all(below)).flat();
}

function startsWith(line: string, words: string): boolean {
  return `${line} `.startsWith(`${words} `);
}
