#!/usr/bin/env bun
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";

export const cli: CommandGroup = {
  summary: "The hooks that watch a session's context, offer a handoff and load it in the next session",
  examples: ["ctx-watch status"],
  verbs: {
    status: () => import("../lib/app/commands/ctx-watch/status.ts"),
  },
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  if (argv[0] === "hook") return await (await import("../lib/app/hooks/run.ts")).runHook(ctx, argv[1]);
  if (argv[0] === "codex") return await (await import("../lib/features/handoff/codex/hooks.ts")).runCodexHook(ctx);
  return await runExecutable(ctx, "ctx-watch", cli, argv, () => import("./overkit.ts"));
}

if (import.meta.main) await start(main);
