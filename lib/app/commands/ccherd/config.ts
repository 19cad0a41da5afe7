import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { wrappedTable } from "../../../core/layout.ts";
import { readSetting, type Setting } from "../../../core/settings.ts";
import { oneLine } from "../../../core/text.ts";
import { SUBAGENT_SETTINGS } from "../../../features/subagents/settings.ts";
import { storeTyped } from "../../settings/files.ts";
import { findSetting, shortName } from "../../settings/names.ts";

export default defineCommand({
  summary: "Show the subagents' settings, or change one",
  examples: ["ccherd config", "ccherd config five-hour-limit 80", "ccherd config when-saturated use"],
  args: {
    key: { type: "positional", required: false, description: "One setting" },
    value: { type: "positional", required: false, description: "Its new value" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const settings: Setting[] =
      args.key === undefined ? SUBAGENT_SETTINGS : [findSetting(SUBAGENT_SETTINGS, args.key, "ccherd")];
    if (settings[0] && args.value !== undefined) await storeTyped(ctx, settings[0], args.value);
    if (args.json) {
      const values = settings.map((setting) => [shortName(setting), readSetting(ctx, setting)]);
      return await printJson(ctx, { settings: Object.fromEntries(values) });
    }
    const rows = settings.map((setting) => [
      shortName(setting),
      oneLine(String(readSetting(ctx, setting))),
      setting.description,
    ]);
    await ctx.print(wrappedTable(rows, ctx.columns()));
  },
});
