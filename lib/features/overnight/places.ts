import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { expandPath } from "../../core/paths.ts";

/** A path in ~/.overnight, or in the folder that OVERNIGHT_HOME names. */
export function nightPath(ctx: Context, ...parts: string[]): string {
  const { home } = ctx.paths;
  return join(expandPath(ctx.env.OVERNIGHT_HOME || "~/.overnight", home, home), ...parts);
}
