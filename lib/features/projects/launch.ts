import { startsSession } from "../../clients/claude/client.ts";
import type { Context } from "../../core/context.ts";
import { launchClaude } from "../../services/launch/launcher.ts";
import { mappedFolder } from "./mappings.ts";

/** What the shell's `claude` does: a session in a mapped folder is pinned, and anything else is left as typed. */
export async function launchHere(ctx: Context, argv: string[]): Promise<number> {
  const folder = startsSession(argv) ? mappedFolder(ctx) : undefined;
  if (!folder) return await launchClaude(ctx, argv);
  const { noteOverride, startingAccount } = await import("./place.ts");
  if (ctx.env.CLAUDE_CONFIG_DIR) {
    await noteOverride(ctx, folder);
    return await launchClaude(ctx, argv);
  }
  const { runPinned } = await import("../../services/launch/pinned.ts");
  return await runPinned(ctx, await startingAccount(ctx, folder, argv), argv, { project: folder.key });
}
