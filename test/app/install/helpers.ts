import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { compiledKit } from "../../support/build.ts";
import type { RunOptions, Sandbox } from "../../support/sandbox.ts";

export const PROGRAM = ".local/lib/overkit";

/** Runs the built overkit, which is there before an install and after an uninstall. */
export const overkit = (box: Sandbox, args: string[], options?: RunOptions) =>
  box.run([join(compiledKit(), "overkit"), ...args], options);

/** Installs with the optional parts too. */
export const install = (box: Sandbox, args: string[] = [], options?: RunOptions) =>
  box.succeed([join(compiledKit(), "overkit"), "install", "--policy", "--codex", ...args], options);

/** Every path under a folder with its mode and its bytes or link target. A large file counts by its inode. */
export function snapshot(box: Sandbox, folder = ".", without = /^$/) {
  const found: Record<string, string> = {};
  const visit = (name: string) => {
    if (without.test(name)) return;
    const path = box.path(name);
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) found[name] = `-> ${readlinkSync(path)}`;
    else if (stats.isDirectory()) found[name] = stats.mode.toString(8);
    else found[name] = `${stats.mode.toString(8)} ${stats.size > 1e6 ? stats.ino : readFileSync(path, "latin1")}`;
    if (stats.isDirectory()) for (const child of readdirSync(path)) visit(join(name, child));
  };
  visit(folder);
  return found;
}

export function link(box: Sandbox, path: string, target: string) {
  mkdirSync(dirname(box.path(path)), { recursive: true });
  symlinkSync(target, box.path(path));
}
