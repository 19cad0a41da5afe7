// The worker that runs one script in Anthropic's sandbox runtime. The library keeps one configuration for a whole
// process and takes its folder and environment from that process, so each script has a process of its own.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import seccompArm from "@anthropic-ai/sandbox-runtime/vendor/seccomp/arm64/apply-seccomp" with { type: "file" };
import seccompIntel from "@anthropic-ai/sandbox-runtime/vendor/seccomp/x64/apply-seccomp" with { type: "file" };
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { writeAtomic } from "../../core/files.ts";
import { findProgram, onSignals, spawn } from "../../core/subprocess.ts";
import type { Confinement } from "../runner/confinement.ts";

/** Passes on the script's output, then prints its exit code on a line of its own. Ends it if standard input closes. */
export async function runInSandbox(ctx: Context, script: string, confinement: Confinement): Promise<void> {
  try {
    const command = await wrap(ctx, script, confinement);
    const child = spawn(ctx, ["/bin/sh", "-c", `exec ${command}`], { stdio: ["ignore", "inherit", "inherit"] });
    using _signals = onSignals(["SIGTERM"], () => child.kill("SIGKILL"));
    const input = Bun.stdin.stream().getReader();
    void input.read().then(() => child.kill("SIGKILL"));
    const code = await child.exited;
    await input.cancel();
    await ctx.print(`\n${code}`);
  } catch (error) {
    await ctx.notice(`The sandbox did not start: ${describeError(error)}`);
  } finally {
    SandboxManager.cleanupAfterCommand();
    await SandboxManager.reset();
  }
}

async function wrap(ctx: Context, script: string, confinement: Confinement): Promise<string> {
  const literal = (paths: string[]): { path: string; literal: true }[] =>
    paths.map((path) => ({ path, literal: true }));
  const applyPath = process.platform === "linux" ? await unpackSeccomp(confinement.privateFolder) : undefined;
  const filesystem = {
    allowWrite: literal(confinement.writable),
    denyWrite: literal(confinement.readOnly),
    denyRead: literal(confinement.unreadable),
  };
  await SandboxManager.initialize({
    network: { allowedDomains: confinement.hosts, deniedDomains: [] },
    filesystem,
    seccomp: { applyPath },
    // The library searches subfolders for files that an editor or git would run. overkit runs none of them unconfined.
    ripgrep: { command: findProgram(ctx, "rg") ?? "true" },
  });
  // The sockets of the library's proxy lie in /tmp, which is hidden.
  const own = [applyPath, SandboxManager.getLinuxHttpSocketPath(), SandboxManager.getLinuxSocksSocketPath()];
  const allowRead = literal([...confinement.readable, ...new Set(own.flatMap((path) => path ?? []))]);
  return await SandboxManager.wrapWithSandbox(script, undefined, { filesystem: { ...filesystem, allowRead } });
}

// This helper blocks Unix sockets, such as Docker's or an ssh agent's. A file inside the executable cannot be run.
async function unpackSeccomp(folder: string): Promise<string> {
  const path = join(folder, "apply-seccomp");
  if (existsSync(path)) return path;
  writeAtomic(path, await Bun.file(process.arch === "arm64" ? seccompArm : seccompIntel).bytes(), { mode: 0o700 });
  return path;
}
