import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { printable } from "../../../core/text.ts";
import { receive } from "../../../features/handoff/codex/hooks.ts";

export default defineCommand({
  summary: "Take the package that waits for Codex in this folder and print it, for a run with no hooks",
  examples: ["codex-swap handoff | codex exec -"],
  async run(ctx) {
    const { context, message } = await receive(ctx, crypto.randomUUID(), ctx.cwd);
    if (!context) throw new KitError("ValidationError", "No handoff is waiting for Codex in this folder.", message);
    await ctx.print(printable(context));
  },
});
