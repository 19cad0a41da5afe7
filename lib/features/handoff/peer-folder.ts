import type { Context } from "../../core/context.ts";

/** Where overclaude leaves its packages. The kit never creates it. */
export function overclaudeFolder(ctx: Context): string {
  return `${ctx.paths.home}/.claude-swap-backup`;
}
