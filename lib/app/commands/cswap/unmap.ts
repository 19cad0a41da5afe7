import { readRoster } from "../../../accounts/logins/roster.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { oneLine, shellQuote } from "../../../core/text.ts";
import { mappedName, projectName, release } from "../../../features/projects/assign.ts";
import { folderKey, mappedFolder } from "../../../features/projects/mappings.ts";

export default defineCommand({
  summary: "Take away a folder's own account",
  examples: ["cswap unmap", "cswap unmap ~/code/employer"],
  args: { dir: { type: "positional", required: false, description: "The folder (default: this one)" } },
  async run(ctx, { args }) {
    const key = folderKey(ctx, args.dir);
    const name = projectName(ctx, { key });
    const wasMapped = release(ctx, { key });
    const above = mappedFolder(ctx, key);
    if (!above) return await ctx.print(`${name} ${wasMapped ? "now follows" : "already follows"} the live account.`);
    const source = projectName(ctx, { key: above.key });
    if (!wasMapped) {
      const fix = `To unmap that, run: cswap unmap ${shellQuote(oneLine(above.key))}`;
      throw new KitError("ValidationError", `${name} takes its account from ${source}.`, fix);
    }
    const account = above.mapping.mode === "fixed" ? mappedName(readRoster(ctx).accounts, above.mapping) : "auto";
    await ctx.print(`${name} now follows ${source} (${account}).`);
  },
});
