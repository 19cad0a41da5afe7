import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { printable } from "../../../core/text.ts";
import { folderSpellings, loadPackage } from "../../../features/handoff/load.ts";

export default defineCommand({
  summary: "Take the package that waits for Codex in this folder and print it, for a run with no hooks",
  examples: ["codex-swap handoff | codex exec -"],
  async run(ctx) {
    const session = {
      client: "codex",
      sessionId: crypto.randomUUID(),
      folders: folderSpellings(ctx, ctx.cwd),
    } as const;
    const { context, message } = (await loadPackage(ctx, session)) ?? {};
    if (!context) throw new KitError("ValidationError", "No handoff is waiting for Codex in this folder.", message);
    await ctx.print(printable(context));
  },
});
