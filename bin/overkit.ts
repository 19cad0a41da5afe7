#!/usr/bin/env bun
import { type Executables, runExecutable } from "../lib/app/commands/run.ts";
import { start } from "../lib/app/start/start.ts";
import type { CommandGroup, Verb } from "../lib/core/command.ts";
import type { Context } from "../lib/core/context.ts";

/** The everyday verbs of the other executables, which `overkit` runs too. */
export const SHARED_VERBS: Record<string, Verb> = {
  list: () => import("../lib/app/commands/cswap/list.ts"),
  status: () => import("../lib/app/commands/cswap/status.ts"),
  watch: () => import("../lib/app/commands/cswap/watch.ts"),
  switch: () => import("../lib/app/commands/cswap/switch.ts"),
  run: () => import("../lib/app/commands/cswap/run.ts"),
  add: () => import("../lib/app/commands/cswap/add.ts"),
  alias: () => import("../lib/app/commands/cswap/alias.ts"),
  remove: () => import("../lib/app/commands/cswap/remove.ts"),
  map: () => import("../lib/app/commands/cswap/map.ts"),
  unmap: () => import("../lib/app/commands/cswap/unmap.ts"),
  history: () => import("../lib/app/commands/cswap/history.ts"),
  login: () => import("../lib/app/commands/swap-guard/login.ts"),
  spend: () => import("../lib/app/commands/swap-guard/spend.ts"),
  handoff: () => import("../lib/app/commands/swap-guard/handoff.ts"),
  sessions: () => import("../lib/app/commands/ccherd/sessions.ts"),
  spawn: () => import("../lib/app/commands/ccherd/spawn.ts"),
  agents: () => import("../lib/app/commands/ccherd/agents.ts"),
  result: () => import("../lib/app/commands/ccherd/result.ts"),
  queue: async () => ({ default: (await import("./overnight.ts")).cli }),
  codex: async () => ({ default: (await import("./codex-swap.ts")).cli }),
  statusline: async () => ({ default: (await import("./statusline.ts")).cli }),
};

export const cli: CommandGroup = {
  summary: "Use several Claude Code and Codex subscriptions as one",
  examples: ["overkit add --login --alias personal", "overkit queue --help"],
  tasks: [
    ["Look", "overview, list, status, watch", "Limits; the account in use"],
    ["", "sessions, history", "Open sessions; past switches"],
    ["", "plan, spend", "The week ahead; the cost"],
    ["Accounts", "add, login, alias, remove", "Add one; sign in again"],
    ["", "switch, run", "Move all sessions; pin one"],
    ["", "map, unmap", "Keep a folder to an account"],
    ["", "codex", "Codex accounts"],
    ["Work", "handoff", "Go on in a fresh session"],
    ["", "spawn, agents, result", "Subagents on spare quota"],
    ["", "queue", "Night jobs: add, review"],
    ["", "fleet, remote", "Your other machines"],
    ["Set up", "install, config, statusline", "Parts, settings and rows"],
    ["", "doctor, tick", "Find faults; run due tasks"],
    ["", "update, uninstall, migrate, skill-path", "Maintain the install"],
  ],
  respell,
  expand: (_ctx, argv) => (argv.length === 0 ? ["overview"] : undefined),
  verbs: {
    ...SHARED_VERBS,
    overview: () => import("../lib/app/commands/overkit/overview.ts"),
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

/** The executables that are one verb of `overkit`. */
const VERB_OF: Record<string, string> = { overnight: "queue", "codex-swap": "codex", statusline: "statusline" };

// Only these words lead into a command, so a path or a job's text that holds the same words is left alone.
const MENTION = /(?<=^|[:|,] |\b(?:[Rr]un|with|or|and) )(?=([a-z-]+) ([a-z-]+))/g;

async function respell(text: string): Promise<string> {
  let result = text;
  for (const { 1: program = "", 2: verb = "", index } of [...text.matchAll(MENTION)].reverse()) {
    const prefix = await prefixFor(program, verb);
    if (prefix) result = result.slice(0, index) + prefix + result.slice(index + program.length);
  }
  return result;
}

/** What to type in place of `program`, if `overkit` runs the same command. */
async function prefixFor(program: string, verb: string): Promise<string | undefined> {
  if (!Object.hasOwn(COMMAND_LINES, program)) return undefined;
  const { verbs } = (await COMMAND_LINES[program as keyof Executables]()).cli;
  if (!Object.hasOwn(verbs, verb)) return undefined;
  if (VERB_OF[program]) return `overkit ${VERB_OF[program]}`;
  return (await SHARED_VERBS[verb]?.())?.default === (await verbs[verb]?.())?.default ? "overkit" : undefined;
}

export async function main(ctx: Context, argv: string[]): Promise<number> {
  // Most scans of the logs end before the JIT pays off, and a long one turns it on again.
  if (argv[0] === "spend") Bun.unsafe.setJITPolicy(100);
  return await runExecutable(ctx, "overkit", cli, argv, async () => ({ COMMAND_LINES }));
}

if (import.meta.main) await start(main);
