#!/usr/bin/env bun
import type { Executables } from "../lib/app/commands/overkit/complete.ts";
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";

export const cli: CommandGroup = {
  summary: "Install, update, configure and remove overkit",
  examples: [
    "overkit doctor",
    "overkit config",
    "cswap --help        # Claude accounts",
    "codex-swap --help   # Codex accounts",
    "ccherd --help       # subagents on other accounts",
    "overnight --help    # the night queue",
    "swap-guard --help   # handoffs, spend and tokens",
  ],
  verbs: {
    plan: () => import("../lib/app/commands/overkit/plan.ts"),
    install: () => import("../lib/app/commands/overkit/install.ts"),
    uninstall: () => import("../lib/app/commands/overkit/uninstall.ts"),
    update: () => import("../lib/app/commands/overkit/update.ts"),
    doctor: () => import("../lib/app/commands/overkit/doctor.ts"),
    migrate: () => import("../lib/app/commands/overkit/migrate.ts"),
    config: () => import("../lib/app/commands/overkit/config.ts"),
    "skill-path": () => import("../lib/app/commands/overkit/skill-path.ts"),
    fleet: () => import("../lib/app/commands/overkit/fleet.ts"),
    remote: () => import("../lib/app/commands/overkit/remote.ts"),
    tick: () => import("../lib/app/commands/overkit/tick.ts"),
    complete: async () => ({
      default: (await import("../lib/app/commands/overkit/complete.ts")).default(COMMAND_LINES),
    }),
  },
};

export const COMMAND_LINES: Executables = {
  overkit: async () => ({ cli }),
  cswap: () => import("./cswap.ts"),
  "swap-guard": () => import("./swap-guard.ts"),
  "codex-swap": () => import("./codex-swap.ts"),
  ccherd: () => import("./ccherd.ts"),
  overnight: () => import("./overnight.ts"),
  fleet: () => import("./fleet.ts"),
  "ctx-watch": () => import("./ctx-watch.ts"),
  statusline: () => import("./statusline.ts"),
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  return await runExecutable(ctx, "overkit", cli, argv);
}

if (import.meta.main) await start(main);
