// What overkit adds to Codex 0.177.4's sandbox: it clears away the sandbox's placeholders, and bars single commands.

import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context, Environment } from "../../core/context.ts";
import { listFolder, makePrivateFolder, modifiedAt } from "../../core/files.ts";
import { shellQuote, shortHash } from "../../core/text.ts";
import { WEEK } from "../../core/time.ts";
import { isRunning } from "../../os/processes.ts";

// While a command runs on Linux, Codex keeps an empty placeholder at each protected path that does not exist.
// A command that is killed leaves them behind, and later ones take them for the user's own files.
const PROTECTED_FOLDERS = [".git", ".codex", ".agents", ".aws"];

/** Sandboxes in one folder agree through their TMPDIR on when to remove a placeholder, so they have to share this one. */
export function sharedTemporaryFolder(ctx: Context, cwd: string): string {
  return join(stateFolder(ctx, cwd), "tmp");
}

/** Registers a run in `cwd`. The last run there to end removes the placeholders, as that lifts a sandbox's protection. */
export function watchPlaceholders(ctx: Context, cwd: string, paths: string[]): () => void {
  const root = join(ctx.paths.data, "codex-runs");
  for (const old of listFolder(root).map((name) => join(root, name))) {
    if (ctx.now() - (modifiedAt(old) ?? 0) > WEEK) rmSync(old, { recursive: true, force: true });
  }
  const folder = stateFolder(ctx, cwd);
  makePrivateFolder(sharedTemporaryFolder(ctx, cwd));
  writeFileSync(join(folder, String(ctx.pid)), "");
  return () => {
    rmSync(join(folder, String(ctx.pid)), { force: true });
    if (listFolder(folder).some((name) => /^\d+$/.test(name) && isRunning(Number(name)))) return;
    const folders = PROTECTED_FOLDERS.map((name) => join(cwd, name));
    for (const path of [...folders, ...paths.filter((one) => one.startsWith(`${cwd}/`))]) {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      const isEmptyFolder = stats?.isDirectory() && folders.includes(path) && listFolder(path).length === 0;
      const isEmptyFile = stats?.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0;
      if (isEmptyFolder || isEmptyFile) rmSync(path, { recursive: true, force: true });
    }
  };
}

function stateFolder(ctx: Context, cwd: string): string {
  return join(ctx.paths.data, "codex-runs", shortHash(cwd, 12));
}

// Codex reads its own rules about commands only from the user's home or project, whose allow rules would lift the
// sandbox. To hold it to Claude Code's rules, its shell gets a function in the place of each barred program.

// A script that a command starts is not held to the rules, as in Claude Code.
const OWN_SHELL_ONLY = "unset BASH_ENV ZDOTDIR";
// `echo` itself may be barred.
const REFUSE = `builtin echo "Permission denied: the user's rules forbid this command." >&2; return 126`;
// Without this option, zsh's `command` looks only for a program, and not for a builtin such as `cd`.
const WITH_BUILTINS = `[ -z "\${ZSH_NAME-}" ] || setopt localoptions posixbuiltins`;
const PROGRAM = /^[\w./][\w./+-]*/;
// These start the command in their arguments without a shell, so its own function would never run.
const WRAPPERS = ["env", "nice", "nohup", "stdbuf", "timeout", "xargs"];

/**
 * Writes the functions to `folder`, and returns the variables that make bash and zsh load them in place of the user's own
 * start-up files. A pattern is what a rule such as `Bash(git push *)` has in brackets.
 */
export function barCommands(patterns: string[], folder: string): Environment {
  const rules = patterns.map(spelledOut).filter((rule) => PROGRAM.test(rule));
  const wrapped = WRAPPERS.flatMap((wrapper) =>
    rules.flatMap((rule) => [`${wrapper} ${rule}`, `${wrapper} * ${rule}`]),
  );
  const byProgram = Map.groupBy([...rules, ...wrapped], (rule) => PROGRAM.exec(rule)?.[0]);
  const functions = [...byProgram].map(([program, barred]) => {
    const test = `case "${program}\${1+ }$*" in ${barred.flatMap(shellPatterns).join("|")}) ${REFUSE};; esac`;
    return `function ${program} { ${test}; ${WITH_BUILTINS}; command ${program} "$@"; }`;
  });
  const file = join(folder, ".zshenv");
  writeFileSync(file, [OWN_SHELL_ONLY, ...functions, ""].join("\n"));
  // A top-level bash whose input is a socket takes itself for a remote shell, and loads ~/.bashrc instead.
  return { BASH_ENV: file, ZDOTDIR: folder, SHLVL: "1" };
}

// `git push:*` is the older spelling of `git push *`.
function spelledOut(pattern: string): string {
  return pattern.trim().replace(/:\*$/, " *");
}

// `git push *` also bars a bare `git push`.
function shellPatterns(pattern: string): string[] {
  return [pattern, pattern.replace(/ \*$/, "")].map((one) => one.split("*").map(shellQuote).join("*"));
}
