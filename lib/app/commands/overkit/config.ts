import { type CommandGroup, defineCommand, JSON_FLAG, verbsOf } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { printJson, versionedJson } from "../../../core/json.ts";
import { wrappedTable } from "../../../core/layout.ts";
import { saveSetting } from "../../../core/save-setting.ts";
import { readSettingsFile, requireSetting, type SettingState, settingState } from "../../../core/settings.ts";
import { oneLine, paintFor, printable, truncate } from "../../../core/text.ts";
import { LOOP_GUARD } from "../../../features/guards/settings.ts";
import { syncLoopPlugin } from "../../install/loop-plugin.ts";
import { findSetting, showValue } from "../../settings/names.ts";
import { SETTINGS } from "../../settings/table.ts";

const WIDEST_VALUE = 24;
const KEY = { key: { type: "positional", required: true, description: "A key, as in section.name" } } as const;

const list = defineCommand({
  summary: "Show every setting with its value, default and range",
  examples: ["overkit config list", "overkit config list --json"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    const path = ctx.paths.settings;
    const { settings, unknownKeys } = readSettingsFile(path, SETTINGS);
    if (args.json) await printJson(ctx, { path, settings, unknownKeys });
    else await ctx.print(settingsTable(ctx, settings));
    for (const key of unknownKeys) await ctx.notice(`${oneLine(key)} in ${path} is not a setting, and has no effect.`);
    const problems = settings.flatMap(({ problem }) => problem ?? []);
    for (const problem of problems) await ctx.notice(`${path}: ${oneLine(problem)}`);
    return problems.length > 0 ? 1 : 0;
  },
});

const get = defineCommand({
  summary: "Print one setting's value",
  examples: ["overkit config get autoswitch.threshold"],
  args: { ...KEY, ...JSON_FLAG },
  async run(ctx, { args }) {
    const setting = findSetting(SETTINGS, args.key);
    const value = requireSetting(ctx, setting);
    await ctx.print(args.json ? versionedJson(settingState(ctx, setting)) : printable(String(value)));
  },
});

const set = defineCommand({
  summary: "Check a value and store it",
  examples: ["overkit config set autoswitch.threshold 85"],
  args: { ...KEY, value: { type: "positional", required: true, description: "The new value" }, ...JSON_FLAG },
  run: (ctx, { args }) => store(ctx, args.key, args.value, args.json),
});

const unset = defineCommand({
  summary: "Go back to a setting's default",
  examples: ["overkit config unset autoswitch.threshold"],
  args: { ...KEY, ...JSON_FLAG },
  run: (ctx, { args }) => store(ctx, args.key, undefined, args.json),
});

export default {
  summary: "List, get and set the settings",
  examples: ["overkit config", "overkit config set autoswitch.threshold 85"],
  verbs: verbsOf({ list, get, set, unset }),
  expand: (_ctx, argv) => (argv.every((word) => word.startsWith("-")) ? ["list", ...argv] : undefined),
} satisfies CommandGroup;

async function store(ctx: Context, key: string, value: string | undefined, json?: boolean): Promise<void> {
  const setting = findSetting(SETTINGS, key);
  const line = `${setting.key} = ${showValue(await saveSetting(ctx, setting, value))}`;
  if (setting === LOOP_GUARD) await syncLoopPlugin(ctx);
  await ctx.print(
    json ? versionedJson(settingState(ctx, setting)) : oneLine(value === undefined ? `${line} (the default)` : line),
  );
}

function settingsTable(ctx: Context, settings: SettingState[]): string {
  const paint = paintFor(ctx);
  const rows = settings.map(({ key, value, isSet, default: fallback, range, description }) => [
    key,
    isSet ? paint("bold", truncate(oneLine(showValue(value)), WIDEST_VALUE)) : showValue(value),
    `${description} ${paint("dim", `(${range}${isSet ? `; default ${showValue(fallback)}` : ""})`)}`,
  ]);
  return wrappedTable([["Key", "Value", "Meaning"], ...rows], ctx.columns());
}
