#!/usr/bin/env bun
import fleet from "../lib/app/commands/overkit/fleet.ts";
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";

export const cli: CommandGroup = fleet;

export async function main(ctx: Context, argv: string[]): Promise<number> {
  if (argv[0] !== "serve") return await runExecutable(ctx, "fleet", cli, argv, () => import("./overkit.ts"));
  await (await import("../lib/app/remote/serve.ts")).serve(ctx);
  return 0;
}

if (import.meta.main) await start(main);
