import type { Context } from "./context.ts";
import { abbreviatePath } from "./paths.ts";

const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
} as const;

export type Style = keyof typeof CODES;
export type Paint = (style: Style, text: string) => string;

export const withColour: Paint = (style, text) => `\x1b[${CODES[style][0]}m${text}\x1b[${CODES[style][1]}m`;
export const withoutColour: Paint = (_style, text) => text;

/** Colour for results, where they go to a terminal and the user has not turned it off. */
export function paintFor(ctx: Context): Paint {
  return !ctx.env.NO_COLOR && ctx.env.TERM !== "dumb" && ctx.isTerminal("stdout") ? withColour : withoutColour;
}

/** The time, width and colours with which a report is drawn. */
export type Screen = { now: number; columns: number; paint: Paint };

export function screenOf(ctx: Context): Screen {
  return { now: ctx.now(), columns: ctx.columns(), paint: paintFor(ctx) };
}

/** Whether a view can take the whole terminal over. */
export function hasScreen(ctx: Context): boolean {
  return ctx.env.TERM !== "dumb" && ctx.isTerminal("stdin") && ctx.isTerminal("stdout");
}

/** Someone else's text as one line that cannot move the cursor, recolour the terminal or reverse what follows. */
export function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]+/g, " ");
}

/** The same for text whose line breaks and tabs matter. */
export function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, "");
}

/** A path for people to read: on one line, with `~` for the home folder. */
export function shownPath(ctx: Context, path: string): string {
  return oneLine(abbreviatePath(path, ctx.paths.home));
}

export function truncate(text: string, columns: number): string {
  if (Bun.stringWidth(text) <= columns) return text;
  const start = Bun.sliceAnsi(text, 0, Math.max(0, columns - 1));
  // A wide character that straddles the cut is kept whole.
  return `${Bun.stringWidth(start) < columns ? start : Bun.sliceAnsi(text, 0, Math.max(0, columns - 2))}…`;
}

export function padEnd(text: string, columns: number): string {
  return text + " ".repeat(Math.max(0, columns - Bun.stringWidth(text)));
}

/** Rows as aligned columns, each line cut to `columns`. Pass cells from elsewhere through `oneLine` first. */
export function table(rows: string[][], columns = Infinity): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, Bun.stringWidth(cell));
  }
  const line = (row: string[]): string => row.map((cell, index) => padEnd(cell, widths[index] ?? 0)).join("  ");
  return rows.map((row) => truncate(line(row).trimEnd(), columns)).join("\n");
}

export function bar(percent: number, cells = 10): string {
  const filled = Math.min(cells, Math.max(0, Math.round((percent / 100) * cells)));
  return "█".repeat(filled) + "░".repeat(cells - filled);
}

export function pressureStyle(percent: number): Style {
  if (percent >= 80) return "red";
  return percent >= 50 ? "yellow" : "green";
}

/** A count of tokens as the clients show it: "183k". */
export function inThousands(count: number): string {
  return `${Math.round(count / 1000)}k`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Joins the parts that are not empty. */
export function joined(separator: string, parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** One word for sh, bash, zsh and fish, whatever it holds. */
export function shellQuote(word: string): string {
  // fish reads a backslash inside single quotes as an escape, so both characters go outside them.
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}

/** The first `length` hex digits of the text's SHA-256. */
export function shortHash(text: string, length: number): string {
  return Bun.CryptoHasher.hash("sha256", text, "hex").slice(0, length);
}

/**
 * Whether a figure can be the share of a limit that is used. The request that fills a window may overshoot it a little,
 * but a figure far past 100 is some other number, such as a Unix time.
 */
export function isPossiblePercent(percent: number): boolean {
  return percent >= 0 && percent <= 120;
}

/** A share of a limit, rounded down so that "100%" means that the limit has been reached. */
export function formatPercent(percent: number): string {
  // The small addition keeps a product such as 0.29 * 100, which is just under 29, from losing a point.
  return `${Math.min(100, Math.floor(percent + 1e-9))}%`;
}
