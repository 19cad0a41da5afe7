import type { EditKind } from "./kinds.ts";
import { appendLines, closeGap, type Padding, splitLines } from "./lines.ts";
import { readUserFile, restore, rewrite, toBytes } from "./user-file.ts";

/** One line in a user's text file. If the user had it already, it stays theirs. */
export type LineEdit = { kind: "line"; path: string; line: string };

type Receipt = { line: string; padding: Padding };

export const lineKind: EditKind<LineEdit, Receipt> = {
  slot: (edit) => edit.line,

  plan(_ctx, { path, line }, earlier) {
    const file = readUserFile(path);
    if (indexOfLine(splitLines(file), line) >= 0) return { state: "current", receipt: earlier };
    const { text, padding } = appendLines(file, [toBytes(line)]);
    return rewrite(file, { state: "missing", text, receipt: { line, padding }, byHand: line });
  },

  planUndo(_ctx, path, { line, padding }) {
    const file = readUserFile(path);
    const lines = splitLines(file);
    const index = indexOfLine(lines, line);
    if (index < 0) return { state: "gone" };
    return restore(file, closeGap(lines.slice(0, index), lines.slice(index + 1), padding));
  },
};

function indexOfLine(lines: string[], wanted: string): number {
  const bytes = toBytes(wanted).trim();
  return lines.findLastIndex((line) => line.trim() === bytes);
}
