import { existsSync } from "node:fs";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { collectAndPublish } from "../../../features/overnight/digest.ts";
import { nightPath } from "../../../features/overnight/settings.ts";
import { openInBrowser } from "../../../os/desktop.ts";

export default defineCommand({
  summary: "Open the morning page in the browser",
  examples: ["overnight open"],
  async run(ctx) {
    for (const problem of await collectAndPublish(ctx, false)) await ctx.notice(problem);
    const path = nightPath(ctx, "results", "latest.html");
    if (!existsSync(path)) throw new KitError("ValidationError", "No batch has run yet.", "See: overnight status");
    await ctx.print(path);
    if (!openInBrowser(ctx, path)) await ctx.notice("Nothing here opens a browser. Open that file yourself.");
  },
});
