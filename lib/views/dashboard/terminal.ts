// Apart from the dashboard itself, since every cswap command loads it.
import type { Context } from "../../core/context.ts";

export function hasScreen(ctx: Context): boolean {
  return ctx.env.TERM !== "dumb" && ctx.isTerminal("stdin") && ctx.isTerminal("stdout");
}
