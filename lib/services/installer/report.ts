import { dirname } from "node:path";
import type { Context } from "../../core/context.ts";
import { bullets } from "../../core/layout.ts";
import { paintFor, printable, shownPath, table } from "../../core/text.ts";
import type { EditStatus } from "./engine.ts";
import type { Part } from "./part.ts";

const DONE = { missing: "Added", different: "Updated", unwanted: "Removed" };
const PLANNED = { missing: "Would add", different: "Would update", unwanted: "Would remove" };

/** The changes, a row for each part, and then whatever was left alone. Empty when there is nothing to tell. */
export function describeChanges(ctx: Context, statuses: EditStatus[], isDryRun: boolean): string[] {
  const paint = paintFor(ctx);
  const verbs: Partial<Record<EditStatus["state"], string>> = isDryRun ? PLANNED : DONE;
  const changes = statuses.filter(({ state }) => verbs[state]);
  const rows = [...Map.groupBy(changes, ({ state, part }) => `${verbs[state]}\t${part}`)].map(([label, group]) => {
    const [verb = "", part = ""] = label.split("\t");
    const paths = new Set(group.map(({ path }) => shownPath(ctx, path)));
    return [paint("green", verb), part, describePaths([...paths])];
  });
  const remarks = statuses.flatMap(({ path, remark }) =>
    remark ? [`${paint("yellow", shownPath(ctx, path))}: ${printable(remark)}`] : [],
  );
  return [table(rows), remarks.join("\n")].filter(Boolean);
}

/** Runs each part's last step, and lists what it has to say. */
export async function finishParts(ctx: Context, parts: Part[]): Promise<void> {
  for (const part of parts) {
    const notes = (await part.afterInstall?.(ctx)) ?? [];
    if (notes.length > 0) await ctx.print(describeNotes(ctx, notes));
  }
}

export function describeNotes(ctx: Context, notes: string[]): string {
  return bullets(notes.map(printable), ctx.columns());
}

export function hasChanges(statuses: EditStatus[]): boolean {
  return statuses.some(({ state }) => state in DONE);
}

export function describePaths(paths: string[]): string {
  let folder = dirname(paths[0] ?? "");
  while (folder.length > 1 && !paths.every((path) => path.startsWith(`${folder}/`))) folder = dirname(folder);
  if (paths.length > 1 && folder.length > 1) return `${paths.length} files in ${folder}`;
  // "5 files in ~" would hide which of the user's own files they are.
  return [...Map.groupBy(paths, (path) => (dirname(path).length > 1 ? dirname(path) : path))]
    .map(([place, group]) => (group.length > 1 ? `${group.length} files in ${place}` : group[0]))
    .join(", ");
}
