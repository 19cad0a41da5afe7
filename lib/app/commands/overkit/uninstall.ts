import { defineCommand } from "../../../core/command.ts";
import { isDeclined } from "../../../core/input.ts";
import { printable, shownPath } from "../../../core/text.ts";
import { applyParts, describeChanges, describeNotes, inspectParts } from "../../../services/installer/engine.ts";
import { isInstalled, readManifest } from "../../../services/installer/manifest.ts";
import { deleteData, describeLoss, requireNothingRunning } from "../../install/purge.ts";
import { PARTS } from "../../install/table.ts";

export default defineCommand({
  summary: "Undo what install did. The live login keeps working",
  examples: ["overkit uninstall", "overkit uninstall --purge --yes"],
  args: {
    purge: { type: "boolean", description: "Also delete the settings and data, with every parked login" },
    yes: { type: "boolean", alias: "y", description: "Purge without asking" },
  },
  async run(ctx, { args }) {
    const wasInstalled = isInstalled(ctx);
    if (!wasInstalled && !args.purge) return await ctx.print("overkit is not installed.");
    await inspectParts(ctx, []);
    if (args.purge) {
      await requireNothingRunning(ctx);
      await ctx.notice(printable(await describeLoss(ctx)));
      if (await isDeclined(ctx, "Delete them for good?", args.yes)) return 1;
      // The question may have been open for hours.
      await requireNothingRunning(ctx);
    }
    const { created } = readManifest(ctx);
    const lines: string[] = [];
    for (const part of PARTS.toReversed()) lines.push(...((await part.beforeUninstall?.(ctx)) ?? []));
    // Purging can fail, on a locked keychain, and must then leave an overkit to try again with.
    for (const part of args.purge ? PARTS.toReversed() : []) await part.purge?.(ctx);
    const keptData = args.purge ? undefined : shownPath(ctx, ctx.paths.data);
    const paragraphs = describeChanges(ctx, wasInstalled ? await applyParts(ctx, []) : [], false);
    for (const part of PARTS.toReversed()) await part.afterUninstall?.(ctx);
    lines.push(keptData ? `Your accounts and data stay in ${keptData}.` : deleteData(ctx, created));
    const summary = `overkit is uninstalled. In open sessions, type /reload-plugins.\n${describeNotes(ctx, lines)}`;
    await ctx.print([...paragraphs, summary].join("\n\n"));
  },
});
