#!/usr/bin/env bun
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";

export const cli: CommandGroup = {
  summary: "Sessions and background subagents across your Claude accounts",
  examples: ["ccherd setup", 'ccherd spawn review "Review the last commit"', "ccherd result review --wait"],
  verbs: {
    setup: () => import("../lib/app/commands/ccherd/setup.ts"),
    doctor: () => import("../lib/app/commands/ccherd/doctor.ts"),
    accounts: () => import("../lib/app/commands/ccherd/accounts.ts"),
    usage: () => import("../lib/app/commands/ccherd/usage.ts"),
    config: () => import("../lib/app/commands/ccherd/config.ts"),
    sessions: () => import("../lib/app/commands/ccherd/sessions.ts"),
    spawn: () => import("../lib/app/commands/ccherd/spawn.ts"),
    agents: () => import("../lib/app/commands/ccherd/agents.ts"),
    send: () => import("../lib/app/commands/ccherd/send.ts"),
    result: () => import("../lib/app/commands/ccherd/result.ts"),
    log: () => import("../lib/app/commands/ccherd/log.ts"),
    kill: () => import("../lib/app/commands/ccherd/kill.ts"),
    forget: () => import("../lib/app/commands/ccherd/forget.ts"),
  },
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  return await runExecutable(ctx, "ccherd", cli, argv, () => import("./overkit.ts"));
}

if (import.meta.main) await start(main);
