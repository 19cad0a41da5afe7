// The manual and the instructions for models, as far as the tests read Markdown.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../support/build.ts";

const FENCE = /^ *```(\w*)\n(.*?)^ *```$/gms;

export const pagesIn = (root: string) =>
  ["*.md", "docs/*.md", "lib/assets/**/*.md"]
    .flatMap((pattern) => [...new Bun.Glob(pattern).scanSync({ cwd: root })])
    .map((path) => {
      const text = readFileSync(join(root, path), "utf8");
      const blocks = [...text.matchAll(FENCE)].map(([, language, body = ""]) => ({ language, body }));
      return { path, prose: text.replace(FENCE, ""), blocks };
    });

export const PAGES = pagesIn(CHECKOUT);

export const codeSpans = (prose: string) =>
  [...prose.matchAll(/`([^`]+)`/g)].map(([, span = ""]) => span.replace(/\s+/g, " ").replaceAll("\\|", "|"));

/** The commands of a shell line, each as its words, without variables set before it, redirections or a comment. */
export function commandsIn(line: string) {
  const commands: string[][] = [[]];
  for (const [word] of line.matchAll(/(?:"[^"]*"|'[^']*'|\S)+/g)) {
    if (word.startsWith("#") || word === "<" || word === ">") break;
    const command = commands.at(-1) ?? [];
    if (["|", "&&", "$", "exec"].includes(word) && (word !== "exec" || command.length === 0)) commands.push([]);
    else if (command.length > 0 || !/^[A-Z_]+=/.test(word)) command.push(word.replace(/^(["'])(.*)\1$/, "$2"));
  }
  const substituted: string[][] = [...line.matchAll(/\$\(([^)]+)\)/g)].flatMap(([, inner = ""]) => commandsIn(inner));
  return [...commands, ...substituted];
}
