import { defineCommand } from "../../../core/command.ts";
import { saveSetting } from "../../../core/save-setting.ts";
import { NIGHTS_ENABLED } from "../../../features/overnight/settings.ts";

export default defineCommand({
  summary: "Stop batches from starting by themselves. Jobs and results stay",
  examples: ["overnight uninstall"],
  async run(ctx) {
    await saveSetting(ctx, NIGHTS_ENABLED, undefined);
    await ctx.print("No further job starts by itself. The scheduler entry stays, for overkit's other tasks.");
  },
});
