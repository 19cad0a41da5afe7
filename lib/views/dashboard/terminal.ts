// This is separate from screen.ts because every cswap command loads it, and node:readline is slow to load.
import type { Context } from "../../core/context.ts";

export function hasScreen(ctx: Context): boolean {
  return ctx.env.TERM !== "dumb" && ctx.isTerminal("stdin") && ctx.isTerminal("stdout");
}
