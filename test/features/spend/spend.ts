import { appendFileSync } from "node:fs";
import type { Sandbox } from "../../support/sandbox.ts";

export const TRANSCRIPT = ".claude/projects/project/session.jsonl";

export async function spend(box: Sandbox, flags = ["--all"], env = {}) {
  return JSON.parse(await box.succeed(["swap-guard", "spend", "--json", ...flags], { env }));
}

export function append(box: Sandbox, path: string, text: string | Uint8Array) {
  if (box.exists(path)) appendFileSync(box.path(path), text);
  else box.write(path, text);
}

/** One figure of each row of a grouping. */
export function column(rows: Record<string, Record<string, unknown>>, name: string) {
  return Object.fromEntries(Object.entries(rows).map(([key, row]) => [key, row[name]]));
}
