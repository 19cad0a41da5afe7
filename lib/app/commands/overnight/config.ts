import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { configPath, readConfig, shownSettings, toToml } from "../../../features/overnight/config.ts";

export default defineCommand({
  summary: "Check the night queue's config.toml, and show every setting",
  examples: ["overnight config"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    const [path, settings] = [configPath(ctx), shownSettings(readConfig(ctx))];
    await ctx.print(args.json ? versionedJson({ path, settings }) : `# ${path}\n\n${toToml(settings).trimEnd()}`);
  },
});
