// What a CLAUDE.md loads: itself, and the files that it names with @path, five levels deep and each once.
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { readText } from "../../core/files.ts";
import { expandPath } from "../../core/paths.ts";

export type Instructions = { files: { path: string; bytes: number }[]; missing: { path: string; from: string }[] };

const DEEPEST_IMPORT = 5;
const MAX_READ_BYTES = 4 * 1024 * 1024;
const CODE_AND_COMMENTS = /^ {0,3}(```|~~~)[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|`[^`\n]*`|<!--[\s\S]*?(?:-->|(?![\s\S]))/gm;

export function readInstructions(root: string, home: string): Instructions {
  const found: Instructions = { files: [], missing: [] };
  const visit = (named: string, depth: number): void => {
    const path = realpathSync(named);
    const stats = statSync(path);
    if (!stats.isFile() || found.files.some((file) => file.path === path)) return;
    found.files.push({ path, bytes: stats.size });
    if (depth === DEEPEST_IMPORT || stats.size > MAX_READ_BYTES) return;
    for (const { target, isPlainlyFile } of importsIn(readText(path) ?? "")) {
      const imported = expandPath(target, home, dirname(path));
      if (existsSync(imported)) visit(imported, depth + 1);
      else if (isPlainlyFile) found.missing.push({ path: imported, from: named });
    }
  };
  if (existsSync(root)) visit(root, 0);
  return found;
}

// The client tries every @word and says nothing of those that are no file, such as @alice or @types/node.
function importsIn(text: string): { target: string; isPlainlyFile: boolean }[] {
  const words = text.replace(CODE_AND_COMMENTS, " ").matchAll(/(?<!\S)@((?:[^\s\\#\0]|\\ ){1,250})/g);
  return [...words].map(([, word = ""]) => ({
    target: word.replaceAll("\\ ", " "),
    isPlainlyFile: /^(~|\.\.?)?\/|\.(md|txt)$/i.test(word),
  }));
}
