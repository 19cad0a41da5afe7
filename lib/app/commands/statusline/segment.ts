import { MAX_INPUT_BYTES, parseStatuslineInput } from "../../../clients/claude/statusline-input.ts";
import { defineCommand } from "../../../core/command.ts";
import { printStatusline } from "../../../views/statusline/render.ts";
import { EXTRAS } from "../../statusline/extras.ts";
import { ASCII_FLAG, requireLayout } from "./_layout.ts";

export default defineCommand({
  summary: "Print the named segments, for your own statusline or prompt. Claude Code's JSON on stdin is optional",
  examples: ["statusline segment account", "statusline segment 5h week --ascii"],
  args: ASCII_FLAG,
  variadic: true,
  async run(ctx, { args, words }) {
    const layout = requireLayout(words.join(" "));
    const input = parseStatuslineInput(
      ctx.isTerminal("stdin") ? "" : await ctx.stdin(MAX_INPUT_BYTES, { isJson: true }),
    );
    // Only the caller knows how much of the row is free.
    const options = { layout, isAscii: args.ascii || undefined, width: Infinity };
    await printStatusline(ctx, { ...input, cwd: input.cwd ?? ctx.cwd }, EXTRAS, options);
  },
});
