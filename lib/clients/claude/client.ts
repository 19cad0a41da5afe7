// How to start Claude Code so that it runs on the login of one profile and nothing else.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { findProgram } from "../../core/subprocess.ts";
import { shellQuote } from "../../core/text.ts";
import { LOGIN_OVERRIDES } from "./login-override.ts";
import type { Profile } from "./profile.ts";
import { defaultProfile } from "./profile.ts";

/** A session sets these for its children. A new client is not that session. */
const SESSION_VARIABLES = [
  "CLAUDECODE",
  "CLAUDE_PID",
  "CLAUDE_EFFORT",
  "CLAUDE_PROJECT_DIR",
  "CLAUDE_PLUGIN_ROOT",
  "CLAUDE_PLUGIN_DATA",
  "CLAUDE_ENV_FILE",
  "CLAUDE_JOB_DIR",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_SESSION_ATTENDED",
  "CLAUDE_CODE_CHILD_SESSION",
  "CLAUDE_CODE_MESSAGING_SOCKET",
  "CLAUDE_CODE_MESSAGING_TOKEN",
];

export function findClaude(ctx: Context): string | undefined {
  // The client's own installers use these two places, which a scheduler's PATH leaves out.
  const usual = [".local/bin/claude", ".claude/local/claude"].map((path) => join(ctx.paths.home, path));
  return findProgram(ctx, "claude") ?? usual.find((path) => existsSync(path));
}

export function requireClaude(ctx: Context): string {
  const path = findClaude(ctx);
  if (path) return path;
  throw new KitError("ProcessError", "Claude Code is not on PATH.", "Install it: npm i -g @anthropic-ai/claude-code");
}

export function clientEnvironment(ctx: Context, profile: Profile): Environment {
  const dropped = new Set([...LOGIN_OVERRIDES, ...SESSION_VARIABLES, "CLAUDE_CONFIG_DIR"]);
  const env = Object.fromEntries(Object.entries(ctx.env).filter(([name]) => !dropped.has(name)));
  return profile.isDefault && !profile.isNamed ? env : { ...env, CLAUDE_CONFIG_DIR: profile.dir };
}

/** What to type before a command so that it acts on the default profile, in whichever shell. */
export function inDefaultProfile(ctx: Context): string {
  const { dir, isNamed } = defaultProfile(ctx);
  return isNamed ? `env CLAUDE_CONFIG_DIR=${shellQuote(dir)}` : "env -u CLAUDE_CONFIG_DIR";
}

// The rest describes the flags of Claude Code 2.1.358, as far as restarting a session needs them.

const SWITCHES = new Set([
  ...["-c", "--continue", "--fork-session", "--tmux", "--allow-account-switch", "--ax-screen-reader", "--bare"],
  ...["--allow-dangerously-skip-permissions", "--dangerously-skip-permissions", "--brief", "--chrome", "--no-chrome"],
  ...["--disable-slash-commands", "--exclude-dynamic-system-prompt-sections", "--ide", "--no-session-persistence"],
  ...["--restricted", "--safe-mode", "--strict-mcp-config", "--verbose"],
]);

/** Each takes every word up to the next flag. */
const LISTS = new Set([
  ...["--add-dir", "--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools", "--betas"],
  ...["--file", "--mcp-config", "--tools"],
]);

/** These choose or name a conversation, or set something up for it that then exists. */
const FIRST_RUN_ONLY = new Set([
  ...["-c", "--continue", "-r", "--resume", "--fork-session", "--session-id", "--from-pr", "--teleport"],
  ...["-n", "--name", "-w", "--worktree", "--tmux", "--file"],
]);

/** These look after the installation, its settings or its login, and call no model. */
const HOUSEKEEPING = new Set([
  ...["-h", "--help", "-v", "--version", "auth", "doctor", "install", "mcp", "plugin", "plugins", "setup-token"],
  ...["update", "upgrade", "accept-program", "auto-mode", "gateway", "import", "purge"],
]);

/** The flags that carry over to the next session: not the prompt, and not those that picked the first conversation. */
export function lastingFlags(argv: string[]): string[] {
  return attributed(argv).flatMap(({ word, flag }) => (flag && !FIRST_RUN_ONLY.has(flag) ? [word] : []));
}

export function startsSession(argv: string[]): boolean {
  const words = attributed(argv);
  const verb = words.find(({ flag }) => !flag)?.word;
  return ![verb, ...words.map(({ flag }) => flag)].some((name) => HOUSEKEEPING.has(name ?? ""));
}

export function modelFlag(argv: string[]): string | undefined {
  return flagValues(argv, "--model").at(-1);
}

export function flagValues(argv: string[], ...flags: string[]): string[] {
  return attributed(argv).flatMap(({ word, flag = "" }) => {
    if (!flags.includes(flag) || word === flag) return [];
    return word.startsWith(flag) ? word.slice(flag.length).replace(/^=/, "") : word;
  });
}

/** Each word before `--`, with the flag that it is or is a value of. */
function attributed(argv: string[]): { word: string; flag?: string }[] {
  let open = { flag: "", room: 0 };
  return (argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv).map((word) => {
    const flag = /^(?:--[\w-]+(?==|$)|-[a-zA-Z])/.exec(word)?.[0];
    if (flag) open = { flag, room: flag === word ? valuesTaken(flag) : 0 };
    return flag || open.room-- > 0 ? { word, flag: open.flag } : { word };
  });
}

/** The descriptors past stderr that a command line needs, as with `--mcp-config <(…)`, or that the environment names. */
export function neededDescriptors(argv: string[], env: Readonly<Record<string, string | undefined>>): number[] {
  const inPaths = argv.map((word) => /(?:^|=)\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(word)?.[1]);
  const inVariables = Object.keys(env).map((name) =>
    /^CLAUDE_.*_FILE_DESCRIPTOR$/.test(name) ? env[name] : undefined,
  );
  return [...inPaths, ...inVariables].map(Number).filter((descriptor) => descriptor > 2);
}

// A flag that a later release adds is taken to have a value, as most do.
function valuesTaken(flag: string): number {
  if (SWITCHES.has(flag)) return 0;
  return LISTS.has(flag) ? Infinity : 1;
}
