#!/usr/bin/env bun
import { runExecutable } from "../lib/app/commands/run.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import { type Context, start } from "../lib/core/context.ts";

export const cli: CommandGroup = {
  summary: "See your other machines, move them between accounts and start sessions on them",
  examples: ["fleet add mini", "fleet", "fleet remote start mini 'Fix the flaky test' --dir ~/app"],
  expand: (_ctx, argv) => (argv.length === 0 || argv[0] === "--json" ? ["list", ...argv] : undefined),
  verbs: {
    list: () => import("../lib/app/commands/fleet/list.ts"),
    add: () => import("../lib/app/commands/fleet/add.ts"),
    remove: () => import("../lib/app/commands/fleet/remove.ts"),
    swap: () => import("../lib/app/commands/fleet/swap.ts"),
    login: () => import("../lib/app/commands/fleet/login.ts"),
    remote: () => import("../lib/app/commands/fleet/remote.ts"),
    terminal: () => import("../lib/app/commands/fleet/terminal.ts"),
  },
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  if (argv[0] !== "serve") return await runExecutable(ctx, "fleet", cli, argv);
  await (await import("../lib/app/remote/serve.ts")).serve(ctx);
  return 0;
}

if (import.meta.main) await start(main);
