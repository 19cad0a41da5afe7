import { readRoster } from "../../../accounts/logins/roster.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { mappedName, projectName, release } from "../../../features/projects/assign.ts";
import { mappingArguments } from "../../../features/projects/boundary.ts";
import { mappedFolder, typedKey } from "../../../features/projects/mappings.ts";

export default defineCommand({
  summary: "Take away a folder's own account",
  examples: ["cswap unmap", "cswap unmap ~/code/employer", "cswap unmap --remote 'github.com/acme/*'"],
  args: {
    dir: { type: "positional", required: false, description: "The folder (default: this one)" },
    remote: { type: "string", valueHint: "PATTERN", description: "The remote's pattern, in place of a folder" },
  },
  async run(ctx, { args }) {
    const key = typedKey(ctx, args);
    const name = projectName(ctx, { key });
    const wasMapped = release(ctx, { key });
    if (args.remote !== undefined) {
      if (wasMapped) return await ctx.print(`Clones of ${name} are no longer mapped by their remote.`);
      throw new KitError("ValidationError", `${name} is not mapped.`, "To see what is: cswap map");
    }
    const above = mappedFolder(ctx, key);
    if (!above) return await ctx.print(`${name} ${wasMapped ? "now follows" : "already follows"} the live account.`);
    const source = projectName(ctx, { key: above.key });
    if (!wasMapped) {
      const fix = `To unmap that, run: cswap unmap ${mappingArguments(above.key)}`;
      throw new KitError("ValidationError", `${name} takes its account from ${source}.`, fix);
    }
    const account = above.mapping.mode === "fixed" ? mappedName(readRoster(ctx).accounts, above.mapping) : "floating";
    await ctx.print(`${name} now follows ${source} (${account}).`);
  },
});
