// The plugin format of SwiftBar and xbar: on each line a text, then `|` and its parameters. Two dashes in front nest a
// line in the submenu of the one above, and three alone make a separator. The first line goes in the menu bar.
import { oneLine } from "../../core/text.ts";

export type MenuItem = { text: string; isFixedWidth?: boolean; command?: string[]; submenu?: MenuItem[][] };

// SwiftBar hands a command to a shell and xbar does not, and the two read escapes differently.
const SAFE_WORD = /^[\p{L}\p{M}\p{N}_@+,./ -]+$/u;

/** `groups` are set apart by separators. */
export function renderMenu(title: string, groups: MenuItem[][], isSwiftBar: boolean): string {
  // xbar rejects a line with a parameter that it does not know.
  const literal = ["emojize=false", "ansi=false", "trim=false", ...(isSwiftBar ? ["symbolize=false"] : [])];
  const line = ({ text, isFixedWidth, command }: MenuItem): string =>
    [asText(text), "|", ...literal, ...(isFixedWidth ? ["font=Menlo", "size=12"] : []), ...onClick(command)].join(" ");
  const menu = (some: MenuItem[][]): string[] =>
    some
      .filter((items) => items.length > 0)
      .flatMap((items, index) => [
        ...(index > 0 ? ["---"] : []),
        ...items.flatMap((item) => [line(item), ...menu(item.submenu ?? []).map((nested) => `--${nested}`)]),
      ]);
  return menu([[{ text: title }], ...groups]).join("\n");
}

// The format has no escape for these, so each becomes a character that looks like it.
function asText(text: string): string {
  return oneLine(text)
    .replaceAll("|", "∣")
    .replaceAll("\\", "∖")
    .replace(/^(\s*)-/, "$1‐");
}

function onClick(command: string[] = []): string[] {
  const [program, ...args] = command;
  if (program === undefined || !command.every((word) => SAFE_WORD.test(word))) return [];
  const parameters = args.map((word, index) => `param${index + 1}="${word}"`);
  return [`bash="${program}"`, ...parameters, "terminal=false", "refresh=true"];
}
