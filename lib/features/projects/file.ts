// Where the mappings are kept. Hooks and the statusline load only this much while nothing is mapped.
import { lstatSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";

export function mappingsPath(ctx: Context): string {
  return `${ctx.paths.data}/projects.json`;
}

/** False only if the file is known to be missing. */
export function hasMappings(ctx: Context): boolean {
  return unlessItFails(() => lstatSync(mappingsPath(ctx), { throwIfNoEntry: false }) !== undefined) ?? true;
}
