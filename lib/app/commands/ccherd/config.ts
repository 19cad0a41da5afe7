import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { SUBAGENT_SETTINGS } from "../../../features/subagents/settings.ts";
import { findSetting, readMainFile, stateOf, storeTyped } from "../../settings/files.ts";
import { printSettings } from "../overkit/config.ts";

export default defineCommand({
  summary: "Show the subagents' settings, or change one",
  examples: ["ccherd config", "ccherd config five-hour-limit 80", "ccherd config when-saturated use"],
  args: {
    key: { type: "positional", required: false, description: "One setting" },
    value: { type: "positional", required: false, description: "Its new value" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const named = SUBAGENT_SETTINGS.find(({ key }) => shortName(key) === args.key?.toLowerCase());
    const wanted =
      args.key === undefined ? SUBAGENT_SETTINGS : [named ?? findSetting(SUBAGENT_SETTINGS, args.key, "ccherd")];
    if (wanted[0] && args.value !== undefined) await storeTyped(ctx, wanted[0], args.value);
    const shown = wanted.map((setting) => ({ ...stateOf(ctx, setting), key: shortName(setting.key) }));
    const settings = Object.fromEntries(shown.map(({ key, value }) => [key, value]));
    return await printSettings(ctx, [readMainFile(ctx)], shown, args.json && { settings });
  },
});

/** ccherd's name for a setting: five-hour-limit for herd.fiveHourLimit. */
function shortName(key: string): string {
  return key.replace("herd.", "").replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
