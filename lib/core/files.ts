import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Context } from "./context.ts";
import { errorCode, expectedError, KitError, namingFile, unlessCode } from "./errors.ts";

export type WriteOptions = {
  /** Default: the mode the file has, or 0600 for a new one. */
  mode?: number;
  /** Whether the write must survive a power cut before it returns. Caches say false. */
  durable?: boolean;
  /** Replace a symlink at the path instead of writing to its target. */
  replaceLink?: boolean;
  /** Called at the last moment, and throws to leave the file as it is. */
  beforeReplace?(): void;
};

/** The file's text without a byte-order mark, or nothing when there is no such file. */
export function readText(path: string): string | undefined {
  return unlessMissing(() => readFileSync(path, "utf8").replace(/^\ufeff/, ""));
}

/** The same, and nothing for a folder or for a file of more than `maxBytes`. */
export function readSmallText(path: string, maxBytes: number): string | undefined {
  const stats = unlessMissing(() => statSync(path));
  return stats?.isFile() && stats.size <= maxBytes ? readText(path) : undefined;
}

export function isDirectory(path: string): boolean {
  return unlessMissing(() => statSync(path))?.isDirectory() === true;
}

/** The path with its links resolved, or as it is when it does not exist. */
export function realPath(path: string): string {
  return unlessMissing(() => realpathSync(path)) ?? path;
}

export function listFolder(path: string): string[] {
  return unlessMissing(() => readdirSync(path)) ?? [];
}

/** The paths of the files at any depth whose names end in `suffix`. */
export function filesUnder(folder: string, suffix: string): string[] {
  const names = unlessMissing(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  return names.filter((name) => name.endsWith(suffix)).map((name) => join(folder, name));
}

export function modifiedAt(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}

export function newestFirst(paths: string[]): string[] {
  const dated = paths.map((path) => ({ path, at: modifiedAt(path) ?? 0 }));
  return dated.sort((one, other) => other.at - one.at).map(({ path }) => path);
}

/** Returns undefined when the path does not exist, and throws any other error. */
export function unlessMissing<T>(read: () => T): T | undefined {
  return unlessCode(["ENOENT", "ENOTDIR"], read);
}

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** A value that changes whenever the file is written, replaced or removed. */
export function fileStamp(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : "-";
}

/** Replaces a file whole or not at all, keeping its symlink, mode and owner. */
export function writeAtomic(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  const { durable = true } = options;
  const target = options.replaceLink ? path : followLinks(path);
  const before = statSync(target, { throwIfNoEntry: false });
  const mode = options.mode ?? (before?.mode ?? 0o600) & 0o7777;
  const temporary = `${target}.${process.pid}.tmp`;
  makePrivateFolder(dirname(target));
  try {
    {
      using file = openFile(temporary, "w");
      writeFileSync(file.descriptor, content);
      // In a container, root may be writing to a folder that is mounted from the user's own machine.
      if (before?.uid && process.geteuid?.() === 0)
        unlessCode(["EPERM", "EINVAL"], () => fchownSync(file.descriptor, before.uid, before.gid));
      fchmodSync(file.descriptor, mode);
      if (durable) fsyncSync(file.descriptor);
    }
    options.beforeReplace?.();
    replace(target, temporary, mode);
  } catch (error) {
    if (existsSync(temporary)) rmSync(temporary);
    throw namingFile(error, target);
  }
  using folder = durable ? openFile(dirname(target), "r") : undefined;
  if (folder) fsyncSync(folder.descriptor);
}

// A file that is mounted on its own, as in a dev container, cannot be renamed over and has to be written in place.
function replace(target: string, temporary: string, mode: number): void {
  try {
    renameSync(temporary, target);
  } catch (error) {
    if (errorCode(error) !== "EBUSY") throw error;
    const content = readFileSync(temporary);
    using file = openFile(target, "r+");
    if ((statSync(target).mode & 0o7777) !== mode) fchmodSync(file.descriptor, mode);
    writeFileSync(file.descriptor, content);
    ftruncateSync(file.descriptor, content.length);
    fsyncSync(file.descriptor);
    rmSync(temporary);
  }
}

/** The folders and the file that writing to the path would create, outermost first. */
export function missingPaths(path: string): string[] {
  return existsSync(path) ? [] : [...missingPaths(dirname(followLinks(path))), followLinks(path)];
}

/** Throws unless a file can be put at the path. */
export function requireWritable(path: string): void {
  try {
    accessSync(dirname(missingPaths(path)[0] ?? path), constants.W_OK);
    // A file's own permissions do not stop it from being replaced, but a read-only mount does.
    if (lstatSync(path, { throwIfNoEntry: false })?.isFile())
      unlessCode(["EACCES"], () => accessSync(path, constants.W_OK));
  } catch (error) {
    throw namingFile(error, path);
  }
}

export function isWritable(path: string): boolean {
  try {
    requireWritable(path);
    return true;
  } catch {
    return false;
  }
}

/** Where a write to the path lands. realpath alone would fail on a link whose target is yet to be written. */
export function followLinks(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return (
    unlessMissing(() => realpathSync(path)) ?? followLinks(resolve(realpathSync(dirname(path)), readlinkSync(path)))
  );
}

/** Whether both paths exist and are the same file, by whatever links. */
export function leadsTo(path: string, target: string): boolean {
  return existsSync(path) && existsSync(target) && realpathSync(path) === realpathSync(target);
}

/** An open file. Hold it with `using`. */
export function openFile(path: string, flags: string): Disposable & { descriptor: number } {
  const descriptor = openSync(path, flags, 0o600);
  return { descriptor, [Symbol.dispose]: () => closeSync(descriptor) };
}

/** Deletes the temporary files of `writeAtomic` calls on this path that were killed. None may be running. */
export function removeUnfinishedWrites(path: string): void {
  const target = followLinks(path);
  for (const name of listFolder(dirname(target))) {
    const sibling = resolve(dirname(target), name);
    if (sibling.startsWith(target) && /^\.\d+\.tmp$/.test(sibling.slice(target.length)))
      rmSync(sibling, { force: true });
  }
}

/** A private folder that is deleted with all it holds. Hold it with `using`. */
export function scratchFolder(ctx: Context): Disposable & { path: string } {
  const path = mkdtempSync(join(ctx.env.TMPDIR || "/tmp", "overkit-"));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

// A client writes its config and logs before it saves the login, so there must be room for those too.
const ROOM_BYTES = 2 * 1024 * 1024;

/**
 * Call it before starting a client that may renew the login in this folder. A client spends the old refresh token
 * before it saves the new one, so a save that fails ends the login. Free space does not show a quota, so this writes a file.
 */
export function requireRoomForLogin(folder: string): void {
  const trial = join(folder, ".overkit-room");
  try {
    makePrivateFolder(folder);
    try {
      writeFileSync(trial, new Uint8Array(ROOM_BYTES), { mode: 0o600 });
    } finally {
      rmSync(trial, { force: true });
    }
  } catch (error) {
    const message = `A login could not be saved in ${folder} (${errorCode(error)}), so the one there was left unused.`;
    throw new KitError("StorageError", message, expectedError(error)?.fix);
  }
}
