// Holds Codex 0.177.4 to Claude Code's rules about single commands. Codex reads its own rules only from the user's home or
// project, whose allow rules would lift the sandbox. So its shell gets a function in the place of each barred program.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../core/context.ts";
import { shellQuote } from "../../core/text.ts";

// A script that a command starts is not held to the rules, as in Claude Code.
const OWN_SHELL_ONLY = "unset BASH_ENV ZDOTDIR";
// `echo` itself may be barred.
const REFUSE = `builtin echo "Permission denied: the user's rules forbid this command." >&2; return 126`;

/**
 * Writes the functions to `folder`, and returns the variables that make bash and zsh load them in place of the user's own
 * start-up files. A pattern is what a rule such as `Bash(git push *)` has in brackets.
 */
export function barCommands(patterns: string[], folder: string): Environment {
  const byProgram = Map.groupBy(patterns.map(spelledOut), (pattern) => /^[\w./][\w./+-]*/.exec(pattern)?.[0]);
  const functions = [...byProgram].flatMap(([program, barred]) => {
    if (!program) return [];
    const test = `case "${program}\${1+ }$*" in ${barred.flatMap(shellPatterns).join("|")}) ${REFUSE};; esac`;
    return `function ${program} { ${test}; command ${program} "$@"; }`;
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
