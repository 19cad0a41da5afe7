// What a render knows of a git checkout without running git: its HEAD file, and a note left by the background refresh.
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import { fileStamp, readText } from "../../core/files.ts";
import { readNote, writeNote } from "../../core/notes.ts";

export type Checkout = {
  root: string;
  /** The branch, or the start of the commit's id. */
  head?: string;
  /** Changes when something is staged, committed or checked out. */
  stamp: string;
  inspection?: Inspection;
};

/** What git last said. */
export type Inspection = { at: number; tookMs: number; stamp: string; head?: string; isDirty?: boolean };

const LONGEST_POINTER = 4096;

export function findCheckout(ctx: Context, folder: string): Checkout | undefined {
  const entry = statSync(`${folder}/.git`, { throwIfNoEntry: false });
  if (!entry) return folder === dirname(folder) ? undefined : findCheckout(ctx, dirname(folder));
  // In a worktree or a submodule, .git is a file that names the real folder.
  const gitFolder = entry.isDirectory() ? ".git" : /^gitdir: (.+)/.exec(readPointer(`${folder}/.git`))?.[1];
  if (!gitFolder) return undefined;
  const inGit = (name: string): string => resolve(folder, gitFolder, name);
  const head = readPointer(inGit("HEAD"));
  const inspection = readNote<Inspection>(ctx, "checkout", folder);
  // A repository in the reftable format keeps this decoy in HEAD, and its refs in binary tables.
  const isReftable = head === "ref: refs/heads/.invalid";
  return {
    root: folder,
    head: isReftable ? inspection?.head : nameOfHead(head),
    stamp: `${fileStamp(inGit("index"))} ${isReftable ? fileStamp(inGit("reftable/tables.list")) : head}`,
    inspection,
  };
}

export function saveInspection(ctx: Context, root: string, inspection: Inspection): void {
  writeNote(ctx, "checkout", root, inspection);
}

export function nameOfHead(head: string): string | undefined {
  return /^ref: refs\/(?:heads\/)?(.+)/s.exec(head)?.[1] ?? /^[0-9a-f]{7}/.exec(head)?.[0];
}

// Reading a named pipe or a device would never end.
function readPointer(path: string): string {
  const entry = statSync(path, { throwIfNoEntry: false });
  return entry?.isFile() && entry.size <= LONGEST_POINTER ? (readText(path) ?? "").replace(/[ \t\r\n]+$/, "") : "";
}
