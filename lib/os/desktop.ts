import type { Context } from "../core/context.ts";
import { findProgram, spawn } from "../core/subprocess.ts";

/** Hands a page to the desktop and does not wait for it. Says whether there was anything to hand it to. */
export function openInBrowser(ctx: Context, path: string): boolean {
  const program = findProgram(ctx, ctx.platform === "darwin" ? "open" : "xdg-open");
  if (program) spawn(ctx, [program, path], { detached: true, stdio: ["ignore", "ignore", "ignore"] }).unref();
  return program !== undefined;
}

/** Holds off idle sleep until disposed, where the system offers that. A closed lid still sends a laptop to sleep. */
export function keepAwake(ctx: Context, why: string): Disposable {
  const [name = "", ...flags] =
    ctx.platform === "darwin"
      ? ["caffeinate", "-i"]
      : ["systemd-inhibit", "--what=idle:sleep", "--who=overkit", `--why=${why}`];
  const program = findProgram(ctx, name);
  // The hold lasts as long as `cat`, whose input closes when this process ends, however it ends.
  const holder = program
    ? spawn(ctx, [program, ...flags, "cat"], { stdio: ["pipe", "ignore", "ignore"], detached: true })
    : undefined;
  return { [Symbol.dispose]: () => void holder?.stdin.end() };
}
