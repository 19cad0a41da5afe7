// The folders and files that install has to make on the way to an edit.
import { accessSync, constants, existsSync, lstatSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { followLinks, listFolder, readText, unlessMissing } from "../../../core/files.ts";

/** Nothing at all, or JSON with only the empty containers that several edits once shared. */
const HOLLOW = /^(?:[\s{}[\],]|"\w+":)*$/;

/** What writing to the path would bring into being, outermost first. */
export function missingPaths(path: string): string[] {
  return existsSync(path) ? [] : [...missingPaths(dirname(followLinks(path))), followLinks(path)];
}

/** Throws unless a file can be put at the path. */
export function requireWritableFolder(path: string): void {
  accessSync(dirname(missingPaths(path)[0] ?? path), constants.W_OK);
}

/** Removes those of the paths that are empty, innermost first, and returns the ones that are still there. */
export function removeIfEmpty(paths: string[]): string[] {
  for (const path of paths.toSorted((one, other) => other.length - one.length)) {
    const stats = unlessMissing(() => lstatSync(path));
    if (stats?.isDirectory() && listFolder(path).length === 0) rmdirSync(path);
    else if (stats?.isFile() && stats.size < 1024 && HOLLOW.test(readText(path) ?? "")) rmSync(path);
  }
  return paths.filter((path) => existsSync(path));
}
