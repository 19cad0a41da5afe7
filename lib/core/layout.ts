// Fits lists, tables and messages to the width of a terminal, which would otherwise break them inside a word.
import { table, truncate } from "./text.ts";

const NARROWEST_COLUMN = 24;
const SENTENCE_GAP = /(?<=\.) (?=[A-Z])/g;
const BEFORE_COMMAND = /(?<=\b(?:run|type):) /i;

/** A list. An item that is too wide breaks between its sentences first, so that a command in it stays in one piece. */
export function bullets(items: string[], columns: number): string {
  return items.map((item) => `- ${fitSentences(item, columns - 2).replaceAll("\n", "\n  ")}`).join("\n");
}

/** Rows as aligned columns, the last of which runs on to further lines and is never cut. */
export function wrappedTable(rows: string[][], columns: number): string {
  const lead = table(rows.map((row) => [...row.slice(0, -1), "."])).split("\n")[0] ?? "";
  const room = Math.max(NARROWEST_COLUMN, columns - Bun.stringWidth(lead) + 1);
  const spread = (row: string[]): string[][] =>
    wrap(row.at(-1) ?? "", room)
      .split("\n")
      .map((line, index) => [...row.slice(0, -1).map((cell) => (index === 0 ? cell : "")), line]);
  return table(rows.flatMap(spread));
}

/** The text on one line if it fits, else a line for each sentence. */
export function fitSentences(text: string, columns: number): string {
  if (Bun.stringWidth(text) <= columns) return text;
  return wrap(text.replace(SENTENCE_GAP, "\n"), columns);
}

/** The same for each line of a message. A command that it gives is never broken, since half of one could be pasted. */
export function fitMessage(message: string, columns: number): string {
  const split = (line: string, gap: RegExp): string[] => (Bun.stringWidth(line) <= columns ? [line] : line.split(gap));
  const fit = (line: string): string[] => {
    const [prose = "", ...command] = split(line, BEFORE_COMMAND);
    return [fitSentences(prose, columns), ...(command.length > 0 ? [command.join(" ")] : [])];
  };
  return message
    .split("\n")
    .flatMap((line) => split(line, SENTENCE_GAP))
    .flatMap(fit)
    .join("\n");
}

function wrap(text: string, columns: number): string {
  return Number.isFinite(columns) ? Bun.wrapAnsi(text, Math.max(1, columns)) : text;
}

/** Draws a row with ever fewer of its `details`, which are listed least useful first, until it fits. */
export function fit<const Detail extends string>(
  width: number,
  details: readonly Detail[],
  draw: (shows: (detail: Detail) => boolean) => string,
): string {
  for (let dropped = 0; ; dropped++) {
    const row = draw((detail) => details.indexOf(detail) >= dropped);
    if (Bun.stringWidth(row) <= width) return row;
    if (dropped === details.length) return truncate(row, width);
  }
}
