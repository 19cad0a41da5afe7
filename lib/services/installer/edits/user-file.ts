// A user's text file, held one character to a byte, so that whatever an edit does not touch is written back as it was.
import { accessSync, constants, existsSync, lstatSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { KitError } from "../../../core/errors.ts";
import { followLinks, listFolder, readText, requireWritable, unlessMissing, writeAtomic } from "../../../core/files.ts";
import type { EditStep, UndoStep } from "./kinds.ts";

export type UserFile = { path: string; bom: string; text: string; eol: string };

const BOM = toBytes("\ufeff");
const MAX_BYTES = 4 * 1024 * 1024;

/** Matches a blank file, and JSON in which undone edits have left only empty objects and arrays. */
const EMPTY_CONTENT = /^(?:[\s{}[\],]|"\w+":)*$/;

export function readUserFile(path: string): UserFile {
  const stats = unlessMissing(() => statSync(path));
  if (stats && !stats.isFile()) throw fileError(path, "is not a file");
  if (stats && stats.size > MAX_BYTES) throw fileError(path, "is over the limit of 4 MiB");
  const bytes = stats ? readFileSync(path, "latin1") : "";
  if (bytes.includes("\0")) throw fileError(path, "is not UTF-8 text");
  const bom = bytes.startsWith(BOM) ? BOM : "";
  return { path, bom, text: bytes.slice(bom.length), eol: /\r?\n/.exec(bytes)?.[0] ?? "\n" };
}

export function toBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export function fromBytes(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

export function fileError(path: string, problem: string): KitError {
  return new KitError("ConfigError", `${path} ${problem}, so nothing was changed.`, "Fix it and try again.");
}

/** The step that gives the file this text. `byHand` is what to add to a file that cannot be written, as under Nix. */
export function rewrite<Receipt>(
  file: UserFile,
  change: { state: "missing" | "different"; text: string; receipt: Receipt; byHand: string },
): EditStep<Receipt> {
  if (!isEditable(file.path)) return { state: "kept", reason: `It is read-only. Add this yourself:\n${change.byHand}` };
  return { state: change.state, receipt: change.receipt, apply: () => save(file, change.text) };
}

export function restore(file: UserFile, text: string): UndoStep {
  if (!isEditable(file.path)) return { state: "kept", reason: "It is read-only. Remove overkit's lines yourself." };
  return { state: "present", apply: () => save(file, text) };
}

function save({ path, bom }: UserFile, text: string): void {
  writeAtomic(path, Buffer.from(bom + text, "latin1"));
}

function isEditable(path: string): boolean {
  try {
    requireWritable(followLinks(path));
    if (existsSync(path)) accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Without white space, to compare texts that a formatter may have laid out differently. */
export function withoutSpace(text: string): string {
  return text.replace(/\s/g, "");
}

/** Removes those of the paths that are empty, innermost first, and returns the ones that are still there. */
export function removeIfEmpty(paths: string[]): string[] {
  for (const path of paths.toSorted((one, other) => other.length - one.length)) {
    const stats = unlessMissing(() => lstatSync(path));
    if (stats?.isDirectory() && listFolder(path).length === 0) rmdirSync(path);
    else if (stats?.isFile() && stats.size < 1024 && EMPTY_CONTENT.test(readText(path) ?? "")) rmSync(path);
  }
  return paths.filter((path) => existsSync(path));
}
