// How the client starts a render. Setting up the JIT takes a seventh of a render's time, and Bun 1.5 can be told to
// leave it out only through the environment.
import type { Environment } from "../../core/context.ts";

const USE_JIT = "BUN_JSC_useJIT";

/** What goes before the executable in the command that install registers. */
export const RENDER_PREFIX = `${USE_JIT}=0`;

/** Keeps the prefix from what a render starts: Claude Code and the spend scan run on Bun too. */
export function dropRenderPrefix(env: Environment): void {
  Reflect.deleteProperty(env, USE_JIT);
}
