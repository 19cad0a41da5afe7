import { type CommandGroup, defineCommand, JSON_FLAG, verbsOf } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { versionedJson } from "../../../core/json.ts";
import { wrappedTable } from "../../../core/layout.ts";
import type { SettingState } from "../../../core/settings.ts";
import { joined, oneLine, paintFor, printable, truncate } from "../../../core/text.ts";
import { LOOP_GUARD } from "../../../features/guards/settings.ts";
import { syncLoopPlugin } from "../../install/loop-plugin.ts";
import {
  ALL_SETTINGS,
  findSetting,
  readMainFile,
  readNightFile,
  type SettingsFile,
  stateOf,
  storeTyped,
} from "../../settings/files.ts";

const WIDEST_PAGE = 100;
const WIDEST_VALUE = 20;
const GROUP = {
  group: { type: "positional", required: false, description: "Only this group, such as overnight" },
} as const;
const KEY = { key: { type: "positional", required: true, description: "A key, as in section.name" } } as const;

const list = defineCommand({
  summary: "Show every setting with its value, default and range",
  examples: ["overkit config list", "overkit config list overnight --json"],
  args: { ...GROUP, ...JSON_FLAG },
  async run(ctx, { args }) {
    const files = [readMainFile(ctx), readNightFile(ctx)];
    const all = files.flatMap(({ settings }) => settings);
    const settings = all.filter(({ key }) => args.group === undefined || groupOf(key) === args.group.toLowerCase());
    if (settings.length === 0) {
      const groups = [...new Set(all.map(({ key }) => groupOf(key)))].sort().join(", ");
      throw new KitError("UsageError", `There is no group ${oneLine(args.group ?? "")}.`, `Choose from: ${groups}.`);
    }
    const unknownKeys = files.flatMap((file) => file.unknownKeys);
    const json = { path: ctx.paths.settings, settings, unknownKeys };
    return await printSettings(ctx, files, settings, args.json && json);
  },
});

const get = defineCommand({
  summary: "Print one setting's value",
  examples: ["overkit config get autoswitch.threshold"],
  args: { ...KEY, ...JSON_FLAG },
  async run(ctx, { args }) {
    const state = stateOf(ctx, findSetting(ALL_SETTINGS, args.key));
    if (state.problem) throw new KitError("ConfigError", `${state.path}: ${state.problem}`);
    await ctx.print(args.json ? versionedJson(state) : printable(String(state.value)));
  },
});

const set = defineCommand({
  summary: "Check a value and store it",
  examples: ["overkit config set autoswitch.threshold 85", "overkit config set overnight.window.start 11pm"],
  args: { ...KEY, value: { type: "positional", required: true, description: "The new value" }, ...JSON_FLAG },
  run: (ctx, { args }) => store(ctx, args.key, args.value, args.json),
});

const unset = defineCommand({
  summary: "Go back to a setting's default",
  examples: ["overkit config unset autoswitch.threshold"],
  args: { ...KEY, ...JSON_FLAG },
  run: (ctx, { args }) => store(ctx, args.key, undefined, args.json),
});

const path = defineCommand({
  summary: "Print the path of the settings file",
  examples: ["overkit config path"],
  run: (ctx) => ctx.print(ctx.paths.settings),
});

export default {
  summary: "List, get and set the settings",
  examples: ["overkit config", "overkit config set autoswitch.threshold 85"],
  verbs: verbsOf({ list, get, set, unset, path }),
  expand: (_ctx, argv) => (argv.every((word) => word.startsWith("-")) ? ["list", ...argv] : undefined),
} satisfies CommandGroup;

/** Prints the settings as a table, or else `json`, and names each mistake in the files. A bad value gives exit code 1. */
export async function printSettings(
  ctx: Context,
  files: SettingsFile[],
  shown: SettingState[],
  json?: object | false,
): Promise<number> {
  await ctx.print(json ? versionedJson(json) : describeGroups(ctx, shown));
  for (const { path, unknownKeys, settings } of files) {
    for (const key of unknownKeys) await ctx.notice(`${oneLine(key)} in ${path} is not a setting, and has no effect.`);
    for (const { problem } of settings) if (problem) await ctx.notice(`${path}: ${oneLine(problem)}`);
  }
  return shown.some(({ problem }) => problem) ? 1 : 0;
}

async function store(ctx: Context, key: string, value: string | undefined, json?: boolean): Promise<void> {
  const setting = findSetting(ALL_SETTINGS, key);
  await storeTyped(ctx, setting, value);
  if (setting === LOOP_GUARD) await syncLoopPlugin(ctx);
  const state = stateOf(ctx, setting);
  const line = `${setting.key} = ${showValue(state.value)}`;
  await ctx.print(json ? versionedJson(state) : oneLine(value === undefined ? `${line} (the default)` : line));
}

/** Empty for a key with no section, as ccherd names its settings. */
function groupOf(key: string): string {
  return key.split(".").slice(0, -1)[0] ?? "";
}

function describeGroups(ctx: Context, settings: SettingState[]): string {
  const paint = paintFor(ctx);
  const short = (value: unknown): string => truncate(oneLine(showValue(value)), WIDEST_VALUE);
  const row = ({ key, value, isSet, default: fallback, range, description }: SettingState): string[] => [
    `  ${key}`,
    isSet ? paint("bold", short(value)) : short(value),
    `${description} ${paint("dim", `(${range}${isSet ? `; default ${short(fallback)}` : ""})`)}`,
  ];
  const columns = Math.min(WIDEST_PAGE, ctx.columns());
  return [...Map.groupBy(settings, ({ key }) => groupOf(key))]
    .map(([group, members]) => joined("\n", [group && paint("bold", group), wrappedTable(members.map(row), columns)]))
    .join("\n\n");
}

function showValue(value: unknown): string {
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value);
}
