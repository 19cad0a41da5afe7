// What a terminal shows, cell by cell, to be drawn again elsewhere.
import { styleText } from "node:util";
import type { Terminal } from "../../test/support/terminal.ts";

const NAMED = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"] as const;

export type Colour = (typeof NAMED)[number] | "gray";
export type Cell = { text: string; column: number; colour?: Colour; isBold: boolean; isDim: boolean };

/** The visible rows of a terminal, without their blank cells. */
export function cellsOf({ emulator }: Terminal): Cell[][] {
  const buffer = emulator.buffer.active;
  return Array.from({ length: emulator.rows }, (_, row) =>
    Array.from({ length: emulator.cols }, (_, column): Cell[] => {
      const cell = buffer.getLine(buffer.baseY + row)?.getCell(column);
      if (!cell?.getChars().trim()) return [];
      const colour = cell.isFgPalette() ? nearestNamed(cell.getFgColor()) : undefined;
      return [{ text: cell.getChars(), column, colour, isBold: cell.isBold() > 0, isDim: cell.isDim() > 0 }];
    }).flat(),
  );
}

// Past the 16 named colours, a terminal's palette is a cube of 6 levels of red, green and blue, and then greys.
function nearestNamed(index: number): Colour | undefined {
  if (index < 16) return NAMED[index % 8];
  if (index > 231) return "gray";
  const [red, green, blue] = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6 >= 4);
  if (red && green && blue) return undefined;
  return red || green || blue ? NAMED[Number(red) + 2 * Number(green) + 4 * Number(blue)] : "gray";
}

/** The rows from the last that matches `first` to the last that matches `last`, without notes of time or doubled blanks. */
export function rowsBetween(terminal: Terminal, first: RegExp, last = /\S/): Cell[][] {
  const lines = terminal.screen().split("\n");
  const lastMatch = (pattern: RegExp): number => lines.findLastIndex((line) => pattern.test(line));
  return cellsOf(terminal)
    .slice(Math.max(0, lastMatch(first)), lastMatch(last) + 1)
    .filter(([start]) => start?.text !== "✻")
    .filter((row, index, rows) => row.length > 0 || rows[index - 1]?.length);
}

/** A row as text for this process's own output, in colour if that is a terminal. */
export function rowText(row: Cell[]): string {
  let reached = 0;
  const pieces = row.map(({ text, column, colour, isBold, isDim }) => {
    const gap = " ".repeat(Math.max(0, column - reached));
    reached = column + Bun.stringWidth(text);
    const styles = [colour, isBold ? "bold" : undefined, isDim ? "dim" : undefined] as const;
    return (
      gap +
      styleText(
        styles.filter((style) => style !== undefined),
        text,
      )
    );
  });
  return pieces.join("");
}
