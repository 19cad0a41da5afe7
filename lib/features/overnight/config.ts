// ~/.overnight/config.toml. It has all of claude-overnight's keys.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { numberSetting, readSettingsFile, type Setting, switchSetting } from "../../core/settings.ts";
import { MINUTE } from "../../core/time.ts";
import { lineOfKey } from "../../core/toml.ts";
import { formatTimeOfDay, parseTimeOfDay, READY_AFTER } from "./calendar.ts";
import { nightPath } from "./settings.ts";

/** Flags that would widen what a job may do, or change whose login it uses. */
const RESERVED_FLAG =
  /^--(.*skip-permissions|permission-.*|tools|allowed-?tools|mcp-config|settings|setting-sources|bare|add-dir|plugin-dir|worktree)(=|$)/i;

const ModelName = v.pipe(v.string(), v.trim(), v.toLowerCase(), v.regex(/^[a-z]([\w.[-]*[\w\]])?$/));

const KEYS = {
  start: timeKey("window.start", 60, "Jobs start only between these local times"),
  end: timeKey("window.end", 7 * 60, "The window may cross midnight"),
  readyBy: {
    ...timeKey("window.ready_by", 0, "No 5-hour window that a job used still runs then; 2 hours after the end"),
    default: undefined,
  } as Setting<number | undefined>,
  catchUpMinutes: numberKey("window.catch_up_minutes", 1440, [0, 1440], "How long a window slept through stays open"),
  startMax: numberKey("limits.start_max_utilization", 20, [0, 100], "No first job above this 5-hour use"),
  stopAt: {
    ...numberKey("limits.stop_utilization", 90, [0, 100], "A job stops at this 5-hour use"),
    default: undefined,
  } as Setting<number | undefined>,
  weeklyMax: numberKey("limits.weekly_max_utilization", 100, [0, 100], "A job stops above this weekly use"),
  model: {
    key: "run.model",
    default: "sonnet",
    description: "For jobs that name none",
    range: 'a model such as "sonnet"',
    schema: ModelName,
  },
  timeoutMinutes: numberKey("run.job_timeout_minutes", 15, [0.01, 1440], "For each run of a research job"),
  repoTimeoutMinutes: numberKey("run.repo_job_timeout_minutes", 45, [0.01, 1440], "For each run of a coding job"),
  maxAttempts: numberKey("run.max_attempts", 2, [1, 100], "Crashes and timeouts before a job has failed"),
  extraArgs: {
    key: "run.extra_args",
    default: [] as string[],
    description: "Further flags for Claude Code",
    range: "a list of flags, none of them about tools, permissions or settings",
    schema: v.array(
      v.pipe(
        v.string(),
        v.check((flag) => !RESERVED_FLAG.test(flag)),
      ),
    ),
  },
  repoCommands: {
    key: "run.repo_commands",
    default: [] as string[],
    description: "What any coding job may run, unconfined, on a machine with no sandbox",
    range: 'a list of commands, such as ["npm test"]',
    schema: v.array(v.pipe(v.string(), v.trim(), v.regex(/^[^()]+$/))),
  },
  opensPage: switchSetting({
    key: "run.open_browser_summary",
    default: true,
    description: "Open the page after a batch",
  }),
} satisfies Record<string, Setting>;

export type NightConfig = { [Name in keyof typeof KEYS]: v.InferOutput<(typeof KEYS)[Name]["schema"]> };

export const DEFAULT_CONFIG = Object.fromEntries(
  Object.entries(KEYS).map(([name, setting]) => [name, setting.default]),
) as NightConfig;

export const NIGHT_SETTINGS: Setting[] = Object.values(KEYS);

export const MODEL_FLAG: Setting<string> = { ...KEYS.model, key: "--model" };

/** A 5-hour window that ends by `ready_by` is not needed for the day. With an all-day window, any of them may be. */
export function stopThreshold({ stopAt, start, end }: NightConfig): number {
  return stopAt ?? (start === end ? 60 : 90);
}

export function configPath(ctx: Context): string {
  return nightPath(ctx, "config.toml");
}

/** Throws on the first bad key or value, naming its line. */
export function readConfig(ctx: Context): NightConfig {
  const path = configPath(ctx);
  const refuse = (key: string, message: string, fix?: string): never => {
    throw new KitError("ConfigError", `${path}, line ${lineOfKey(path, key)}: ${message}`, fix);
  };
  const { settings, unknownKeys } = readSettingsFile(path, Object.values(KEYS));
  for (const key of unknownKeys) {
    refuse(key, `there is no setting ${key}.`, `Choose from: ${settings.map((one) => one.key).join(", ")}.`);
  }
  for (const { key, problem } of settings) if (problem) refuse(key, problem);
  return Object.fromEntries(Object.keys(KEYS).map((name, index) => [name, settings[index]?.value])) as NightConfig;
}

function timeKey(key: string, minutes: number, description: string): Setting<number> {
  // Unquoted, 01:00 is one of TOML's own times.
  const toMinutes = v.transform((value: unknown): unknown => parseTimeOfDay(String(value)));
  const schema = v.pipe(v.unknown(), toMinutes, v.number());
  return { key, default: minutes, description, range: 'a time such as "01:00" or "1am"', schema };
}

function numberKey(key: string, value: number, [min, max]: [number, number], description: string): Setting<number> {
  return numberSetting({ key, default: value, description, min, max });
}

type ShownSetting = { key: string; value: unknown; description: string };

export function shownSettings(settings: NightConfig): ShownSetting[] {
  const ready = settings.readyBy ?? settings.end + READY_AFTER / MINUTE;
  const [start, end, readyBy] = [settings.start, settings.end, ready].map(formatTimeOfDay);
  const values: Record<string, unknown> = { ...settings, start, end, readyBy, stopAt: stopThreshold(settings) };
  return Object.entries(KEYS).map(([name, { key, description }]) => ({ key, value: values[name], description }));
}

export function toToml(settings: ShownSetting[]): string {
  const line = ({ key, value, description }: ShownSetting): string =>
    `# ${description}\n${key.split(".")[1]} = ${JSON.stringify(value)}\n`;
  const sections = Map.groupBy(settings, ({ key }) => key.split(".")[0]);
  return [...sections].map(([name, keys]) => `[${name}]\n${keys.map(line).join("")}`).join("\n");
}

/** A new file sets nothing, so that a default that depends on the window follows it, and later defaults apply. */
export function startingToml(): string {
  return toToml(shownSettings(DEFAULT_CONFIG)).replace(/^\w+ = /gm, "# $&");
}
