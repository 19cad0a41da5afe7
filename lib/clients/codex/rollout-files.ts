import { lstatSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { CodexAccount } from "./homes.ts";

/** The rollouts written to last, newest first. A resumed thread appends to its old file, so names do not tell. */
export function newestRollouts({ home }: CodexAccount, count: number): string[] {
  const folder = join(home, "sessions");
  // Through a link the folder is another account's too, and a line does not say who served it.
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => join(folder, name))
    .map((path) => ({ path, changedAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((one, other) => other.changedAt - one.changedAt)
    .slice(0, count)
    .map(({ path }) => path);
}
