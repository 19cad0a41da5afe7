#!/usr/bin/env bun
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import { EXTRAS } from "../lib/app/statusline/extras.ts";
import { MAX_INPUT_BYTES } from "../lib/clients/claude/statusline-input.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";
import { quietly } from "../lib/core/failures.ts";
import { render } from "../lib/views/statusline/render.ts";
import { dropRenderPrefix } from "../lib/views/statusline/settings.ts";

export const cli: CommandGroup = {
  summary: "Draw Claude Code's statusline from the JSON that it sends on stdin",
  examples: ["statusline preview", "statusline segment account", "statusline < /dev/null"],
  verbs: {
    preview: () => import("../lib/app/commands/statusline/preview.ts"),
    segment: () => import("../lib/app/commands/statusline/segment.ts"),
  },
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  if (argv.length > 0) return await runExecutable(ctx, "statusline", cli, argv, () => import("./overkit.ts"));
  dropRenderPrefix(ctx.env);
  // Claude Code shows no output from a command that fails, so a render always exits with 0.
  await quietly(ctx, "statusline", async () => render(ctx, await ctx.stdin(MAX_INPUT_BYTES, { isJson: true }), EXTRAS));
  return 0;
}

if (import.meta.main) await start(main);
