import type { StatuslineInput } from "../../../clients/claude/statusline-input.ts";
import { defineCommand } from "../../../core/command.ts";
import { fitMessage } from "../../../core/layout.ts";
import { readSetting } from "../../../core/settings.ts";
import { oneLine, paintFor, shellQuote } from "../../../core/text.ts";
import { MINUTE } from "../../../core/time.ts";
import { PRESETS, STATUSLINE_ASCII, STATUSLINE_LAYOUT } from "../../../views/statusline/layout.ts";
import { printStatusline } from "../../../views/statusline/render.ts";
import { EXTRAS } from "../../statusline/extras.ts";
import { ASCII_FLAG, requireLayout, SEGMENT_NAMES } from "./_layout.ts";

// It has no id and no limits, so nothing of it is recorded.
const SAMPLE_SESSION: StatuslineInput = {
  modelId: "claude-fable-5-2",
  modelName: "Fable 5.2",
  effort: "high",
  tokens: 420_000,
  windowSize: 1_000_000,
  limits: [],
  requestMs: 0,
};

export default defineCommand({
  summary: "Show every preset, or the segments that you name, with your accounts and a sample session",
  examples: ["statusline preview", "statusline preview one-line --ascii", "statusline preview account git / 5h week"],
  args: ASCII_FLAG,
  variadic: true,
  async run(ctx, { args, words }) {
    const paint = paintFor(ctx);
    const typed = words.join(" ");
    const current = readSetting(ctx, STATUSLINE_LAYOUT).trim().toLowerCase();
    const input = { ...SAMPLE_SESSION, cwd: ctx.cwd, cacheEndsAt: ctx.now() + 55 * MINUTE };
    for (const name of typed ? [typed] : new Set([...Object.keys(PRESETS), current])) {
      const layout = requireLayout(name);
      await ctx.print(paint("bold", `${oneLine(name)}${name === current ? " (in use)" : ""}`));
      await printStatusline(ctx, input, EXTRAS, { layout, paint, isAscii: args.ascii || undefined });
      await ctx.print("");
    }
    const hints = [
      `To keep ${typed ? "it" : "one"}, run: overkit config set ${STATUSLINE_LAYOUT.key} ${shellQuote(typed || "two-lines")}`,
      args.ascii && `To keep ASCII, run: overkit config set ${STATUSLINE_ASCII.key} on`,
      !typed && `To try your own order, run: overkit statusline preview account git / 5h week\n${SEGMENT_NAMES}`,
    ];
    await ctx.print(fitMessage(hints.filter(Boolean).join("\n"), ctx.columns()));
  },
});
