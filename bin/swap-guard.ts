#!/usr/bin/env bun
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";

export const cli: CommandGroup = {
  summary: "What overkit does inside a Claude Code session",
  examples: ["swap-guard login work"],
  verbs: {
    swap: () => import("../lib/app/commands/swap-guard/swap.ts"),
    handoff: () => import("../lib/app/commands/swap-guard/handoff.ts"),
    artifacts: () => import("../lib/app/commands/swap-guard/artifacts.ts"),
    "codex-review": () => import("../lib/app/commands/swap-guard/codex-review.ts"),
    launch: () => import("../lib/app/commands/swap-guard/launch.ts"),
    login: () => import("../lib/app/commands/swap-guard/login.ts"),
    token: () => import("../lib/app/commands/swap-guard/token.ts"),
    whoami: () => import("../lib/app/commands/swap-guard/whoami.ts"),
    sessions: () => import("../lib/app/commands/swap-guard/sessions.ts"),
    preflight: () => import("../lib/app/commands/swap-guard/preflight.ts"),
    keepalive: () => import("../lib/app/commands/swap-guard/keepalive.ts"),
    notify: () => import("../lib/app/commands/swap-guard/notify.ts"),
    spend: () => import("../lib/app/commands/swap-guard/spend.ts"),
  },
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  // A hook skips the argument parser, which alone would cost it 2 ms.
  if (argv[0] === "hook") return await (await import("../lib/app/hooks/run.ts")).runHook(ctx, argv[1]);
  // Most scans of the logs end before the JIT pays off, and a long one turns it on again.
  if (argv[argv[0] === "--worker" ? 1 : 0] === "spend") Bun.unsafe.setJITPolicy(100);
  return await runExecutable(ctx, "swap-guard", cli, argv, () => import("./overkit.ts"));
}

if (import.meta.main) await start(main);
