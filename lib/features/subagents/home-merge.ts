// Turns a home's own folder or file into a link to the shared one, losing nothing on the way.
import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode } from "../../core/errors.ts";
import { leadsTo, listFolder, makePrivateFolder, readText } from "../../core/files.ts";

/** Gives `shared` what only `own` has, then links. Returns where the files that differ are kept, if any do. */
export function mergeAndLink(own: string, shared: string, now: number): string | undefined {
  // What a link leads to may be in use elsewhere, so it is copied and left in place.
  if (!lstatSync(own).isSymbolicLink()) merge(own, shared);
  else if (existsSync(own)) cpSync(realpathSync(own), realOrSame(shared), { recursive: true, force: false });
  const backup = isPresent(own) ? setAside(own, now) : undefined;
  symlinkSync(shared, own);
  return backup;
}

export function setAside(path: string, now: number): string {
  const backup = `${path}.ccherd-backup-${now}`;
  renameSync(path, backup);
  return backup;
}

function merge(own: string, shared: string): void {
  const stats = lstatSync(own);
  if (!isPresent(shared)) move(own, shared);
  else if (stats.isSymbolicLink()) {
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
  } else if (stats.isDirectory() && statSync(shared, { throwIfNoEntry: false })?.isDirectory()) {
    for (const name of listFolder(own)) merge(join(own, name), join(shared, name));
    if (listFolder(own).length === 0) rmdirSync(own);
  } else if (stats.isFile() && statSync(shared, { throwIfNoEntry: false })?.isFile()) {
    if (stats.size === statSync(shared).size && readFileSync(own).equals(readFileSync(shared))) rmSync(own);
    else if (basename(own) === "MEMORY.md") addMissingLines(own, shared);
  }
}

function move(own: string, shared: string): void {
  makePrivateFolder(dirname(shared));
  try {
    // A relative link would lead elsewhere from its new place.
    if (lstatSync(own).isSymbolicLink() && existsSync(own)) symlinkSync(realpathSync(own), shared);
    else renameSync(own, shared);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    cpSync(own, shared, { recursive: true, preserveTimestamps: true });
  }
  rmSync(own, { recursive: true, force: true });
}

// MEMORY.md is the index of a project's memories: without its lines, the merged files would never be read.
function addMissingLines(own: string, shared: string): void {
  const text = readText(shared) ?? "";
  const known = new Set(text.split(/\r?\n/));
  const missing = (readText(own) ?? "").split(/\r?\n/).filter((line) => line.trim() && !known.has(line));
  if (missing.length > 0) appendFileSync(shared, `${/(^|\n)$/.test(text) ? "" : "\n"}${missing.join("\n")}\n`);
}

function realOrSame(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
