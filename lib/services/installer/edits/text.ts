// Adds a marked block or a single line to a user's text file, and takes it out again byte for byte.
import { KitError } from "../../../core/errors.ts";
import type { EditKind } from "./kinds.ts";
import { fromBytes, readUserFile, restore, rewrite, toBytes, type UserFile, withoutSpace } from "./user-file.ts";

/** Lines between two markers in a user's text file. Lines that the user puts between them are kept. */
export type BlockEdit = {
  kind: "block";
  path: string;
  comment: "hash" | "html";
  body: string;
  name?: string;
  /** Leaves the whole block alone once the user has edited it. Moving their lines out would garble prose. */
  keepsUserVersion?: boolean;
};

type Markers = { begin: string; end: string };
type BlockReceipt = Markers & { lines: string[]; padding: Padding };
type Found = { before: string[]; inside: string[]; after: string[] };

/** One line in a user's text file. If the user had it already, it stays theirs. */
export type LineEdit = { kind: "line"; path: string; line: string };

type LineReceipt = { line: string; padding: Padding };

/** What was added before the new lines: a line end if the file lacked a final one, and a blank line. */
type Padding = { lineEnd: string; blankLine: boolean };

const EDITED = "Kept your edits. To get overkit's text, delete its block and run: overkit install";
const NO_PADDING: Padding = { lineEnd: "", blankLine: false };

export const blockKind: EditKind<BlockEdit, BlockReceipt> = {
  slot: (edit) => edit.name ?? "",

  plan(_ctx, edit, earlier) {
    const file = readUserFile(edit.path);
    const markers = markersOf(edit);
    const lines = edit.body.trimEnd().split(/\r?\n/);
    const block = [markers.begin, ...lines, markers.end];
    const byHand = block.join("\n");
    const found = findBlock(file, markers);
    if (!found) {
      const { text, padding } = appendLines(file, block.map(toBytes));
      return rewrite(file, { state: "missing", text, receipt: { ...markers, lines, padding }, byHand });
    }
    const receipt = { ...markers, lines, padding: earlier?.padding ?? NO_PADDING };
    const isCurrent = edit.keepsUserVersion
      ? hasSameText(found, lines)
      : Bun.deepEquals(trimmed(found.inside.map(fromBytes)), trimmed(lines));
    if (isCurrent) return { state: "current", receipt };
    if (edit.keepsUserVersion && !hasSameText(found, earlier?.lines ?? [])) return { state: "kept", reason: EDITED };
    const theirs = edit.keepsUserVersion ? [] : usersLines(found, [...lines, ...(earlier?.lines ?? [])]);
    const ours = block.map((line) => toBytes(line) + file.eol);
    const text = [...found.before, ...ours, ...theirs, ...found.after].join("");
    return rewrite(file, { state: "different", text, receipt, byHand });
  },

  planUndo(_ctx, path, receipt) {
    const file = readUserFile(path);
    const found = findBlock(file, receipt);
    if (!found) return { state: "gone" };
    const after = [...usersLines(found, receipt.lines), ...found.after];
    return restore(file, closeGap(found.before, after, receipt.padding));
  },
};

function markersOf({ comment, name }: BlockEdit): Markers {
  const title = name ? `overkit ${name}` : "overkit";
  return comment === "hash"
    ? { begin: `# >>> ${title} >>>`, end: `# <<< ${title} <<<` }
    : { begin: `<!-- begin ${title} -->`, end: `<!-- end ${title} -->` };
}

/** Throws, naming the line, when the markers do not make one pair. */
export function findBlock(file: UserFile, { begin, end }: Markers): Found | undefined {
  const lines = splitLines(file);
  const marks = lines.flatMap((line, index) => ([begin, end].includes(line.trim()) ? [index] : []));
  const [first, last, extra] = marks;
  if (first === undefined) return undefined;
  const refuse = (index: number, problem: string): KitError =>
    new KitError(
      "ConfigError",
      `${file.path}, line ${index + 1}: "${lines[index]?.trim()}" ${problem}, so nothing was changed.`,
      "Put the markers right, or delete them and the lines between, and try again.",
    );
  if (lines[first]?.trim() !== begin) throw refuse(first, `has no "${begin}" before it`);
  if (last === undefined || lines[last]?.trim() !== end) throw refuse(first, `has no "${end}" after it`);
  if (extra !== undefined) throw refuse(extra, "comes a second time");
  return { before: lines.slice(0, first), inside: lines.slice(first + 1, last), after: lines.slice(last + 1) };
}

function usersLines(found: Found, ours: string[]): string[] {
  if (hasSameText(found, ours)) return [];
  const known = new Set(trimmed(ours));
  return found.inside.filter((line) => !known.has(fromBytes(line).trim()));
}

// A formatter may have wrapped the lines anew.
function hasSameText({ inside }: Found, lines: string[]): boolean {
  return withoutSpace(fromBytes(inside.join(""))) === withoutSpace(lines.join(""));
}

function trimmed(lines: string[]): string[] {
  return lines.map((line) => line.trim());
}

export const lineKind: EditKind<LineEdit, LineReceipt> = {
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

/** The file's lines, each with its own line end. */
export function splitLines(file: UserFile): string[] {
  return file.text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function appendLines({ text, eol }: UserFile, lines: string[]): { text: string; padding: Padding } {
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
