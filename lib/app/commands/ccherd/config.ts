import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { printJson } from "../../../core/json.ts";
import { wrappedTable } from "../../../core/layout.ts";
import { saveSetting } from "../../../core/save-setting.ts";
import { readSetting, type Setting } from "../../../core/settings.ts";
import { oneLine } from "../../../core/text.ts";
import { SUBAGENT_SETTINGS } from "../../../features/subagents/settings.ts";

export default defineCommand({
  summary: "Show the subagents' settings, or change one",
  examples: ["ccherd config", "ccherd config five-hour-limit 80", "ccherd config when-saturated use"],
  args: {
    key: { type: "positional", required: false, description: "One setting" },
    value: { type: "positional", required: false, description: "Its new value" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const settings: Setting[] = args.key === undefined ? SUBAGENT_SETTINGS : [named(args.key)];
    if (settings[0] && args.value !== undefined) await saveSetting(ctx, settings[0], args.value);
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

function named(typed: string): Setting {
  const word = typed.toLowerCase();
  const setting = SUBAGENT_SETTINGS.find((one) => [shortName(one), one.key.toLowerCase()].includes(word));
  if (setting) return setting;
  const fix = `Choose from: ${SUBAGENT_SETTINGS.map(shortName).join(", ")}.`;
  throw new KitError("ConfigError", `There is no setting "${oneLine(typed)}".`, fix);
}

function shortName({ key }: Setting): string {
  return key.replace("herd.", "").replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
