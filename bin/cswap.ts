#!/usr/bin/env bun
import { withVerb } from "../lib/app/commands/cswap/_old-spellings.ts";
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";
import { hasScreen } from "../lib/core/text.ts";

export const cli: CommandGroup = {
  summary: "Keep several Claude accounts, see their limits and switch between them",
  examples: ["cswap add --login --alias personal", "cswap list", "cswap switch personal"],
  expand: (ctx, argv) => (argv.length === 0 && hasScreen(ctx) ? ["watch"] : withVerb(argv)),
  hint: "To change account: cswap switch <account>",
  verbs: {
    list: () => import("../lib/app/commands/cswap/list.ts"),
    status: () => import("../lib/app/commands/cswap/status.ts"),
    watch: () => import("../lib/app/commands/cswap/watch.ts"),
    menubar: () => import("../lib/app/commands/cswap/menubar.ts"),
    switch: () => import("../lib/app/commands/cswap/switch.ts"),
    add: () => import("../lib/app/commands/cswap/add.ts"),
    "add-token": () => import("../lib/app/commands/cswap/add-token.ts"),
    run: () => import("../lib/app/commands/cswap/run.ts"),
    dir: () => import("../lib/app/commands/cswap/dir.ts"),
    map: () => import("../lib/app/commands/cswap/map.ts"),
    unmap: () => import("../lib/app/commands/cswap/unmap.ts"),
    project: () => import("../lib/app/commands/cswap/project.ts"),
    "bb-plugin": () => import("../lib/app/commands/cswap/bb-plugin.ts"),
    alias: () => import("../lib/app/commands/cswap/alias.ts"),
    move: () => import("../lib/app/commands/cswap/move.ts"),
    reserve: () => import("../lib/app/commands/cswap/reserve.ts"),
    disable: () => import("../lib/app/commands/cswap/disable.ts"),
    enable: () => import("../lib/app/commands/cswap/enable.ts"),
    unblock: () => import("../lib/app/commands/cswap/unblock.ts"),
    remove: () => import("../lib/app/commands/cswap/remove.ts"),
    auto: () => import("../lib/app/commands/cswap/auto.ts"),
    config: () => import("../lib/app/commands/cswap/config.ts"),
    history: () => import("../lib/app/commands/cswap/history.ts"),
    unclaimed: () => import("../lib/app/commands/cswap/unclaimed.ts"),
    machine: () => import("../lib/app/commands/cswap/machine.ts"),
    export: () => import("../lib/app/commands/cswap/export.ts"),
    import: () => import("../lib/app/commands/cswap/import.ts"),
    purge: () => import("../lib/app/commands/cswap/purge.ts"),
    upgrade: () => import("../lib/app/commands/cswap/upgrade.ts"),
  },
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  return await runExecutable(ctx, "cswap", cli, argv, () => import("./overkit.ts"));
}

if (import.meta.main) await start(main);
