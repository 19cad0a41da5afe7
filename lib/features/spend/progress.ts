import type { Context } from "../../core/context.ts";
import { bar } from "../../core/text.ts";
import type { Progress } from "./scan.ts";

const WORTH_SHOWING_BYTES = 100e6;
const ERASE_LINE_ABOVE = "\x1b[F\x1b[K";

/** A line on stderr: redrawn in place on a terminal, and written once for each quarter elsewhere. */
export function showProgress(ctx: Context): Progress {
  let shown: number | undefined;
  let redraws: boolean | undefined;
  return async (readBytes, totalBytes) => {
    if (totalBytes < WORTH_SHOWING_BYTES) return;
    redraws ??= ctx.env.TERM !== "dumb" && ctx.isTerminal("stderr");
    const step = redraws ? 2 : 25;
    const percent = step * Math.floor((100 * readBytes) / totalBytes / step);
    if (percent === shown) return;
    const start = redraws && shown !== undefined ? ERASE_LINE_ABOVE : "";
    shown = percent;
    await ctx.notice(`${start}Reading ${Math.round(totalBytes / 1e6)} MB ${bar(percent)} ${percent}%`);
  };
}
