// Codex 0.177.4 keeps a daemon and an updater running for each home. The daemon never reads a new login.
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { lenient, parseJson } from "../../core/json.ts";
import { run } from "../../core/subprocess.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { isRunning } from "../../os/processes.ts";
import { codexEnvironment, requireCodex } from "./client.ts";
import type { CodexAccount } from "./homes.ts";

const PidFile = v.object({
  pid: v.number(),
  processStartTime: v.string(),
  processIdentity: lenient(v.object({ startTicks: v.number() })),
});

export async function hasDaemon(ctx: Context, account: CodexAccount): Promise<boolean> {
  return (await recordedProcess(ctx, account, "daemon.pid")) !== undefined;
}

/** Stops both processes. Codex's own command leaves the updater running. */
export async function stopDaemon(ctx: Context, account: CodexAccount): Promise<void> {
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
async function recordedProcess(ctx: Context, { home }: CodexAccount, file: string): Promise<number | undefined> {
  const record = parseJson(PidFile, readText(join(home, "app-server-daemon", file)));
  if (!record || !isRunning(record.pid)) return undefined;
  const { pid, processIdentity, processStartTime } = record;
  if (ctx.platform === "linux" && processIdentity) {
    return isRunning(pid, String(processIdentity.startTicks)) ? pid : undefined;
  }
  const { stdout } = await run(ctx, ["ps", "-p", String(pid), "-o", "lstart="], { timeoutMs: 10 * SECOND });
  return stdout.trim() === processStartTime ? pid : undefined;
}
