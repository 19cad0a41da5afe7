// How to start Codex so that it runs on one account's login and nothing else.

import { join } from "node:path";
import * as v from "valibot";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { lenient, parseJson } from "../../core/json.ts";
import { findProgram, run } from "../../core/subprocess.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { isRunning } from "../../os/processes.ts";
import type { CodexHome } from "./homes.ts";

export function findCodex(ctx: Context): string | undefined {
  return findProgram(ctx, "codex");
}

export function requireCodex(ctx: Context): string {
  const path = findCodex(ctx);
  if (path) return path;
  throw new KitError("ProcessError", "Codex is not on PATH.", "Install it: npm i -g @openai/codex");
}

/** A key or token in one of these outranks the login, and is billed for. */
export const CODEX_LOGIN_OVERRIDES = ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"];

/** The environment for runs that overkit starts. */
export function codexEnvironment(ctx: Context, { home }: CodexHome): Environment {
  return {
    ...ctx.env,
    CODEX_HOME: home,
    ...Object.fromEntries(CODEX_LOGIN_OVERRIDES.map((name) => [name, undefined])),
  };
}

// Codex 0.177.4 keeps a daemon and an updater running for each home. The daemon never reads a new login.

const PidFile = v.object({
  pid: v.number(),
  processStartTime: v.string(),
  processIdentity: lenient(v.object({ startTicks: v.number() })),
});

export async function hasDaemon(ctx: Context, account: CodexHome): Promise<boolean> {
  return (await recordedProcess(ctx, account, "daemon.pid")) !== undefined;
}

/** Stops both processes. Codex's own command leaves the updater running. */
export async function stopDaemon(ctx: Context, account: CodexHome): Promise<void> {
  const updater = await recordedProcess(ctx, account, "daemon-updater.pid");
  if (updater) process.kill(updater, "SIGTERM");
  if (!(await hasDaemon(ctx, account))) return;
  const command = [requireCodex(ctx), "app-server", "daemon", "stop"];
  const { code } = await run(ctx, command, { env: codexEnvironment(ctx, account), timeoutMs: 2 * MINUTE });
  if (code === 0) return;
  const fix = "Quit that account's Codex sessions and try again.";
  throw new KitError("ProcessError", `Codex could not stop the background server of ${account.name}.`, fix);
}

// The file outlives its process, whose id may be another's by now.
async function recordedProcess(ctx: Context, { home }: CodexHome, file: string): Promise<number | undefined> {
  const record = parseJson(PidFile, readText(join(home, "app-server-daemon", file)));
  if (!record || !isRunning(record.pid)) return undefined;
  const { pid, processIdentity, processStartTime } = record;
  if (ctx.platform === "linux" && processIdentity) {
    return isRunning(pid, String(processIdentity.startTicks)) ? pid : undefined;
  }
  const { stdout } = await run(ctx, ["ps", "-p", String(pid), "-o", "lstart="], { timeoutMs: 10 * SECOND });
  return stdout.trim() === processStartTime ? pid : undefined;
}
