// How to start Claude Code so that it runs on the login of one profile and nothing else.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { findProgram, type RunOptions, type RunResult, run } from "../../core/subprocess.ts";
import { shellQuote } from "../../core/text.ts";
import { isRenewing } from "./locks.ts";
import { LOGIN_OVERRIDES } from "./login-override.ts";
import { defaultProfile, type Profile } from "./profile.ts";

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

/** A client that is renewing its login holds the only copy of the next token, so it is not killed at the deadline. */
export function runClaude(ctx: Context, profile: Profile, args: string[], options: RunOptions): Promise<RunResult> {
  const mayKill = (): boolean => !isRenewing(profile, ctx.now());
  return run(ctx, [requireClaude(ctx), ...args], { ...options, env: clientEnvironment(ctx, profile), mayKill });
}

/** What to type before a command so that it acts on the default profile, in whichever shell. */
export function inDefaultProfile(ctx: Context): string {
  const { dir, isNamed } = defaultProfile(ctx);
  return isNamed ? `env CLAUDE_CONFIG_DIR=${shellQuote(dir)}` : "env -u CLAUDE_CONFIG_DIR";
}
