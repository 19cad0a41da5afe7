import { existsSync } from "node:fs";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { skillPath } from "../../install/codex/policy.ts";

export default defineCommand({
  summary: "Print the folder of the routing skill, for hosts other than Codex",
  examples: ['openclaw skills install "$(overkit skill-path)" --global'],
  async run(ctx) {
    if (!existsSync(skillPath(ctx)))
      throw new KitError("ConfigError", "The skill is not in place.", "Run: overkit install");
    await ctx.print(skillPath(ctx));
  },
});
