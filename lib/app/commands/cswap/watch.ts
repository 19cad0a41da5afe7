import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { hasScreen } from "../../../core/text.ts";
import { showDashboard } from "../../../views/dashboard/dashboard.ts";

export default defineCommand({
  summary: "Watch every account, session, subagent, night job and machine, full screen",
  examples: ["cswap watch", "cswap"],
  async run(ctx) {
    if (!hasScreen(ctx)) throw new KitError("UsageError", "The dashboard needs a terminal.", "Run: cswap list");
    return await showDashboard(ctx);
  },
});
