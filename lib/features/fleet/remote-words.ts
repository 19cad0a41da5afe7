// Parses the words after /swap remote.
import { splitWords } from "../../core/typed-command.ts";

const VERBS = ["start", "list", "logs", "stop", "attach"] as const;

export type RemoteWords = { verb: (typeof VERBS)[number]; host?: string; rest: string; dir?: string };

const DIR = String.raw`--dir(?:=|\s+)(?<dir>"[^"]+"|'[^']+'|\S+)`;
// --dir counts only before or after the goal. In the middle, it is part of the goal.
const DIR_AT_AN_END = [new RegExp(String.raw`^${DIR}\s*`), new RegExp(String.raw`\s${DIR}$`)];

/** The subcommand may follow the machine too, or `mini stop` would start a session with the goal "stop". */
export function readRemoteWords(text: string, isMachine: (word: string) => boolean): RemoteWords {
  const [first = "", second, third, ...more] = splitWords(text);
  const leading = isMachine(first) ? undefined : verbNamed(first);
  if (leading === "start") return { verb: leading, host: second, ...withoutDir(after(text, 2)) };
  if (leading) return { verb: leading, host: second, rest: after(text, 2) };
  const trailing = more.length === 0 && /^[\da-f]*$/.test(third ?? "") ? verbNamed(second) : undefined;
  if (trailing) return { verb: trailing, host: first, rest: third ?? "" };
  if (second === undefined) return { verb: "list", host: first || undefined, rest: "" };
  return { verb: "start", host: first, ...withoutDir(after(text, 1)) };
}

function verbNamed(word: string | undefined): RemoteWords["verb"] | undefined {
  return VERBS.find((verb) => verb === word?.toLowerCase());
}

function after(text: string, words: number): string {
  return text.trim().replace(new RegExp(String.raw`^(\S+\s*){0,${words}}`), "");
}

function withoutDir(goal: string): Pick<RemoteWords, "rest" | "dir"> {
  const match = DIR_AT_AN_END.map((pattern) => pattern.exec(goal)).find(Boolean);
  if (!match) return { rest: goal };
  const rest = goal.slice(0, match.index) + goal.slice(match.index + match[0].length);
  return { rest: rest.trim(), dir: match.groups?.dir?.replace(/^(["'])(.*)\1$/s, "$2") };
}
