// Adds lines at the end of a user's file, and takes them out again to the byte.
import type { UserFile } from "./user-file.ts";

/** What had to go before the new lines: an end for the last line, as it was written, and a blank line. */
export type Padding = { lineEnd: string; blankLine: boolean };

export const NO_PADDING: Padding = { lineEnd: "", blankLine: false };

/** The file's lines, each with its own line end. */
export function splitLines(file: UserFile): string[] {
  return file.text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function appendLines({ text, eol }: UserFile, lines: string[]): { text: string; padding: Padding } {
  const lineEnd = text === "" || text.endsWith("\n") ? "" : eol;
  const padding = { lineEnd, blankLine: text !== "" };
  return { text: text + lineEnd + (padding.blankLine ? eol : "") + lines.map((line) => line + eol).join(""), padding };
}

/** The text of the lines that were before and after the added ones. */
export function closeGap(before: string[], after: string[], padding: Padding): string {
  const kept = padding.blankLine && before.at(-1)?.trim() === "" ? before.slice(0, -1) : before;
  const text = [...kept, ...after].join("");
  return after.length === 0 && text.endsWith(padding.lineEnd)
    ? text.slice(0, text.length - padding.lineEnd.length)
    : text;
}
