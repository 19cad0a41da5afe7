#!/usr/bin/env bun
import { runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";

export const cli: CommandGroup = {
  summary: "Queue work by day, and spend quota that would expire on it by night",
  examples: ['overnight add "How do WAL checkpoints work in SQLite?"', "overnight status", "overnight review"],
  // A single word is more likely a mistyped verb than a job.
  expand: (_ctx, argv) => (/^[^-].*\s/s.test(argv[0] ?? "") ? ["add", ...argv] : undefined),
  verbs: {
    add: () => import("../lib/app/commands/overnight/add.ts"),
    list: () => import("../lib/app/commands/overnight/list.ts"),
    status: () => import("../lib/app/commands/overnight/status.ts"),
    run: () => import("../lib/app/commands/overnight/run.ts"),
    results: () => import("../lib/app/commands/overnight/results.ts"),
    open: () => import("../lib/app/commands/overnight/open.ts"),
    review: () => import("../lib/app/commands/overnight/review.ts"),
    log: () => import("../lib/app/commands/overnight/log.ts"),
    diff: () => import("../lib/app/commands/overnight/diff.ts"),
    merge: () => import("../lib/app/commands/overnight/merge.ts"),
    pr: () => import("../lib/app/commands/overnight/pr.ts"),
    discard: () => import("../lib/app/commands/overnight/discard.ts"),
    followup: () => import("../lib/app/commands/overnight/followup.ts"),
    resume: () => import("../lib/app/commands/overnight/resume.ts"),
    retry: () => import("../lib/app/commands/overnight/retry.ts"),
    remove: () => import("../lib/app/commands/overnight/remove.ts"),
    trust: () => import("../lib/app/commands/overnight/trust.ts"),
    untrust: () => import("../lib/app/commands/overnight/untrust.ts"),
    config: () => import("../lib/app/commands/overnight/config.ts"),
    install: () => import("../lib/app/commands/overnight/install.ts"),
    uninstall: () => import("../lib/app/commands/overnight/uninstall.ts"),
  },
};

export async function main(ctx: Context, argv: string[]): Promise<number> {
  return await runExecutable(ctx, "overnight", cli, argv, () => import("./overkit.ts"));
}

if (import.meta.main) await start(main);
