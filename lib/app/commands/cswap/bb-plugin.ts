import { join } from "node:path";
import { bbPluginFiles } from "../../../assets/bb-plugin-files.ts";
import { defineCommand } from "../../../core/command.ts";
import { writeAtomic } from "../../../core/files.ts";

export default defineCommand({
  summary: "Write out the plugin for bb, and print its folder",
  examples: ['cd "$(cswap bb-plugin)" && npm install && bb plugin install .'],
  async run(ctx) {
    const folder = join(ctx.paths.data, "bb-plugin");
    for (const [name, text] of Object.entries(bbPluginFiles()))
      writeAtomic(join(folder, name), text, { durable: false });
    await ctx.print(folder);
  },
});
