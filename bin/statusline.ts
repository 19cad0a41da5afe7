#!/usr/bin/env bun
import type { CommandGroup } from "../lib/core/command.ts";
import { type Context, start } from "../lib/core/context.ts";
import { quietly } from "../lib/core/failures.ts";
import { render } from "../lib/views/statusline/render.ts";
import { dropRenderPrefix } from "../lib/views/statusline/settings.ts";

const MAX_INPUT_BYTES = 1024 * 1024;

export const cli: CommandGroup = {
  summary: "Draw Claude Code's statusline from the JSON that it sends on stdin",
  examples: ["statusline < /dev/null"],
  verbs: {
    refresh: () => import("../lib/app/commands/statusline/refresh.ts"),
  },
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  if (argv.length > 0) return await (await import("../lib/core/cli.ts")).runCli(ctx, "statusline", cli, argv);
  dropRenderPrefix(ctx.env);
  // The client shows nothing of a command that fails.
  await quietly(ctx, "statusline", async () => render(ctx, await ctx.stdin(MAX_INPUT_BYTES)));
  return 0;
}

if (import.meta.main) await start(main);
