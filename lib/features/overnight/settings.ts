import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { expandPath } from "../../core/paths.ts";
import { switchSetting } from "../../core/settings.ts";

export const NIGHTS_ENABLED = switchSetting({
  key: "overnight.enabled",
  description: "Start the night queue in its window. `overnight install` turns this on",
  default: false,
});

/** A path in ~/.overnight, or in the folder that OVERNIGHT_HOME names. */
export function nightPath(ctx: Context, ...parts: string[]): string {
  const { home } = ctx.paths;
  return join(expandPath(ctx.env.OVERNIGHT_HOME || "~/.overnight", home, home), ...parts);
}

export function jobLogPath(ctx: Context, id: string): string {
  return nightPath(ctx, "logs", `${id}.txt`);
}
