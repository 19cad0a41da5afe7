// Makes one folder show the contents of another through links, apart from a few private entries. It is how an account's
// home gets the user's set-up, for either client.

import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Context } from "./context.ts";
import { errorCode, unlessCode, unlessItFails } from "./errors.ts";
import { isDirectory, isWritable, leadsTo, listFolder, makePrivateFolder, readText, realPath } from "./files.ts";
import { requireMutex } from "./mutex.ts";
import { type Moves, rebase } from "./place.ts";
import { MINUTE } from "./time.ts";

/** What a client keeps in its folder. */
export type FolderLayout = {
  /** The entries that each account has to itself. Everything else is shared. */
  private: RegExp[];
  /** Made in the shared folder in advance, because the client would otherwise start its own in the account's. */
  folders: string[];
  /** Linked even while there is no such file, for the same reason. */
  files: string[];
  /** Files that decide how sessions behave. One that only an account has is not given to the others unasked. */
  settings: RegExp;
};

export type Sharing = { own: string; shared: string; layout: FolderLayout };

/** Locks, unfinished writes and backups, by either client or by overkit. */
const TRANSIENT = /\.(lock|tmp|sock|pid)(\.|$)|\.(ccherd|overkit)-backup-\d+$|\.yours(-\d+)?$/;

/** Lists in which every line stands alone, so that two versions can be joined. MEMORY.md is the index of the memories. */
const LINE_LISTS = ["MEMORY.md", "history.jsonl"];

/** Makes the links that are missing. It replaces nothing. */
export function linkShared(sharing: Sharing): void {
  const { own, shared, layout } = sharing;
  makePrivateFolder(own);
  removeDeadLinks(sharing, layout.files);
  for (const folder of layout.folders.map((name) => join(shared, name))) {
    if (!isPresent(folder) && isWritable(folder)) makePrivateFolder(folder);
  }
  const names = sharedNames(shared, layout).filter((name) => existsSync(join(shared, name)));
  const present = new Set(listFolder(own));
  for (const name of [...names, ...layout.files]) if (!present.has(name)) link(join(own, name), join(shared, name));
}

/** Removes the links whose shared file has gone. A client cannot make its own folder in the place of one. */
export function removeDeadLinks({ own, shared }: Sharing, except: string[] = []): void {
  for (const name of listFolder(own)) {
    const path = join(own, name);
    if (!except.includes(name) && !existsSync(path) && targetOf(path) === join(shared, name))
      rmSync(path, { force: true });
  }
}

/** Points the folder's links at the new places of their targets. */
export function repointLinks(folder: string, moves: Moves): void {
  for (const path of listFolder(folder).map((name) => join(folder, name))) {
    const target = targetOf(path);
    if (target === undefined || rebase(target, moves) === target) continue;
    rmSync(path);
    link(path, rebase(target, moves));
  }
}

/** The entries that should be links to the shared folder, and are not. */
export function unsharedNames({ own, shared, layout }: Sharing): string[] {
  return sharedNames(own, layout).filter((name) => {
    const [path, target] = [join(own, name), join(shared, name)];
    return targetOf(path) !== target && !leadsTo(path, target) && !isMountedTwice(path, target);
  });
}

/** What deleting the folder would take from the user: its files that are not shared, and those that a merge set aside. */
export function ownNames(sharing: Sharing): string[] {
  const backups = listFolder(sharing.own).filter((name) => /-backup-\d+$/.test(name) && !name.startsWith("."));
  return [...new Set([...unsharedNames(sharing), ...backups])].filter((name) => {
    const path = join(sharing.own, name);
    return targetOf(path) === undefined && (!isDirectory(path) || listFolder(path).length > 0);
  });
}

/** Whether the entry can be shared with nothing set aside and no setting changed. */
export function mergesCleanly({ own, shared, layout }: Sharing, name: string): boolean {
  const [path, target] = [join(own, name), join(shared, name)];
  if (targetOf(path) !== undefined || (layout.settings.test(name) && !isPresent(target))) return false;
  // A mount cannot be replaced by a link, so the account would no longer see the files that were moved out of it.
  if (statSync(path).dev !== statSync(own).dev) return false;
  return !conflicts(path, target);
}

/** Shares those of the named entries that merge cleanly. */
export async function mergeShared(ctx: Context, sharing: Sharing, names = unsharedNames(sharing)): Promise<void> {
  const pending = (): string[] =>
    unsharedNames(sharing).filter((name) => names.includes(name) && mergesCleanly(sharing, name));
  // Another launch may be moving these very files.
  if (unlessCode(["ENOENT"], pending)?.length === 0) return;
  using _lock = await lockMerging(ctx);
  for (const name of pending()) mergeAndLink(join(sharing.own, name), join(sharing.shared, name), ctx.now());
}

/** Shares one entry whatever it holds. Where a file differs the shared one wins, and this returns the other's backup. */
export async function forceShared(ctx: Context, sharing: Sharing, name: string): Promise<string | undefined> {
  using _lock = await lockMerging(ctx);
  if (!unsharedNames(sharing).includes(name)) return undefined;
  return mergeAndLink(join(sharing.own, name), join(sharing.shared, name), ctx.now());
}

export function moveToBackup(path: string, now: number): string {
  const backup = `${path}.ccherd-backup-${now}`;
  renameSync(path, backup);
  return backup;
}

/** Makes a link, unless something is there already. */
export function link(path: string, target: string): void {
  unlessCode(["EEXIST"], () => symlinkSync(target, path));
}

/** Where a link points, as it is written. Nothing for any other kind of file. */
export function targetOf(path: string): string | undefined {
  return unlessCode(["EINVAL", "ENOENT", "ENOTDIR"], () => readlinkSync(path));
}

function lockMerging(ctx: Context): Promise<Disposable> {
  return requireMutex(ctx, "merge-homes", MINUTE, "Another command is merging an account's files.");
}

function sharedNames(folder: string, layout: FolderLayout): string[] {
  return listFolder(folder).filter((name) => ![TRANSIENT, ...layout.private].some((pattern) => pattern.test(name)));
}

function conflicts(own: string, shared: string): boolean {
  if (!isPresent(shared)) return !isWritable(shared);
  if (targetOf(own) !== undefined) return !leadsTo(own, shared);
  if (isDirectory(own) && isDirectory(shared))
    return listFolder(own).some((name) => conflicts(join(own, name), join(shared, name)));
  return !areFiles(own, shared) || !(LINE_LISTS.includes(basename(own)) || haveSameBytes(own, shared));
}

function mergeAndLink(own: string, shared: string, now: number): string | undefined {
  // What a link leads to may be in use elsewhere, so it is copied and left in place.
  if (targetOf(own) === undefined) merge(own, shared);
  else if (existsSync(own)) cpSync(realpathSync(own), realPath(shared), { recursive: true, force: false });
  const backup = isPresent(own) && targetOf(own) !== shared ? moveToBackup(own, now) : undefined;
  link(own, shared);
  return backup;
}

/** Moves to `shared` what only `own` has, and deletes from `own` what both have. */
function merge(own: string, shared: string): void {
  if (!isPresent(shared)) move(own, shared);
  else if (targetOf(own) !== undefined) {
    if (!leadsTo(own, shared)) return;
    // The shared name may itself be a link that goes through this one.
    const target = realpathSync(own);
    rmSync(own);
    if (existsSync(shared)) return;
    rmSync(shared);
    symlinkSync(target, shared);
  } else if (leadsTo(shared, own)) {
    // The shared name is a link to this very file, which has to take its place.
    rmSync(shared);
    move(own, shared);
  } else if (isMountedTwice(own, shared)) return;
  else if (isDirectory(own) && isDirectory(shared)) {
    for (const name of listFolder(own)) merge(join(own, name), join(shared, name));
    if (listFolder(own).length === 0) rmdirSync(own);
  } else if (!conflicts(own, shared)) {
    if (LINE_LISTS.includes(basename(own))) addMissingLines(own, shared);
    rmSync(own);
  }
}

function move(own: string, shared: string): void {
  makePrivateFolder(dirname(shared));
  // A relative link would lead elsewhere from its new place.
  if (targetOf(own) !== undefined && existsSync(own)) {
    symlinkSync(realpathSync(own), shared);
    rmSync(own);
    return;
  }
  try {
    renameSync(own, shared);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    cpSync(own, shared, { recursive: true, preserveTimestamps: true });
    rmSync(own, { recursive: true });
  }
}

function addMissingLines(own: string, shared: string): void {
  const text = readText(shared) ?? "";
  const known = new Set(text.split(/\r?\n/));
  const missing = (readText(own) ?? "").split(/\r?\n/).filter((line) => line.trim() && !known.has(line));
  if (missing.length > 0) appendFileSync(shared, `${/(^|\n)$/.test(text) ? "" : "\n"}${missing.join("\n")}\n`);
}

// A container can mount one folder in both places. Its files then look like copies, and deleting one deletes both.
function isMountedTwice(own: string, shared: string): boolean {
  const [one, other] = [own, shared].map((path) => unlessItFails(() => statSync(path, { bigint: true })));
  return (
    one !== undefined && one.dev === other?.dev && one.ino === other.ino && (one.isDirectory() || one.nlink === 1n)
  );
}

function areFiles(...paths: string[]): boolean {
  return paths.every((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

function haveSameBytes(one: string, other: string): boolean {
  return statSync(one).size === statSync(other).size && readFileSync(one).equals(readFileSync(other));
}

function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
