#!/usr/bin/env bun
import { VERBS } from "../lib/app/commands/codex-swap/_verbs.ts";
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";

export const cli: CommandGroup = {
  summary: "Keep several Codex accounts, see their limits and choose the one for new sessions",
  examples: ["codex-swap add work --login", "codex-swap list", "codex-swap work"],
  expand: (_ctx, argv) => [argv[0] === undefined || argv[0].startsWith("-") ? "list" : "use", ...argv],
  verbs: VERBS,
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  return await runExecutable(ctx, "codex-swap", cli, argv, () => import("./overkit.ts"));
}

if (import.meta.main) await start(main);
