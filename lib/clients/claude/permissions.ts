// What a session may do in Claude Code 2.1.358, by its permission mode, its flags and its settings.

import { dirname, join, resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import { parseJsonObject } from "../../core/json.ts";
import { flagValues, hasFlag, parseFlags } from "./flags.ts";
import type { PermissionMode } from "./headless.ts";
import { callerProfile, defaultProfile, type Profile } from "./profile.ts";
import {
  managedSettingsPaths,
  parseSettings,
  projectSettingsPaths,
  readSettings,
  readSettingsText,
  readUserSettings,
  userSettingsPath,
} from "./user-settings.ts";

const WIDENING = ["--allowedTools", "--allowed-tools", "--add-dir"];
const NARROWING = [
  ...["--disallowedTools", "--disallowed-tools", "--tools", "--restricted", "--settings", "--setting-sources"],
  ...["--strict-mcp-config", "--disable-slash-commands", "--safe-mode", "--agent", "--agents"],
];

export const NO_TOOLS = ["--tools=", "--strict-mcp-config"];

/** Those of a session's flags that bear on permissions, each value as one word: `--flag=value`. */
export function permissionFlags(argv: string[], cwd: string): string[] {
  return parseFlags(argv).flags.flatMap(({ name, values }) => {
    if (![...WIDENING, ...NARROWING].includes(name)) return [];
    const given = values.map((value) => `${name}=${name === "--settings" ? withoutSecrets(value, cwd) : value}`);
    return given.length > 0 ? given : [name];
  });
}

/** What all these sets of flags allow: every flag that narrows, and only the widening ones that they share. */
export function commonFlags(sets: string[][]): string[] {
  const kept = [...new Set(sets.flat())].filter(
    (flag) =>
      !flag.startsWith("--tools=") && (hasFlag([flag], ...NARROWING) || sets.every((flags) => flags.includes(flag))),
  );
  // The client adds up several --tools flags, so they are replaced by one.
  const [first, ...others] = sets
    .map((flags) => flagValues(flags, "--tools"))
    .filter((lists) => lists.length > 0 && !lists.includes("default"))
    .map((lists) => lists.flatMap((list) => list.split(/[, ]+/)));
  const shared = first?.filter((tool) => others.every((tools) => tools.includes(tool)));
  return shared ? [...kept, `--tools=${shared.join(",")}`] : kept;
}

/** Whether a profile's own settings allow anything that the other's do not. */
export function allowsMore(profile: Profile, than: Profile): boolean {
  const [own, other] = [profile, than].map(readUserSettings);
  const exceeds = (some: string[] = [], others: string[] = []): boolean => some.some((rule) => !others.includes(rule));
  const [ours, theirs] = [own?.permissions, other?.permissions];
  const grantsMore =
    exceeds(ours?.allow, theirs?.allow) || exceeds(ours?.additionalDirectories, theirs?.additionalDirectories);
  const forbidsLess = exceeds(theirs?.deny, ours?.deny) || exceeds(theirs?.ask, ours?.ask);
  const leavesSandbox = other?.sandbox?.enabled === true && !Bun.deepEquals(own?.sandbox, other.sandbox);
  return grantsMore || forbidsLess || leavesSandbox;
}

// The value is JSON or a file's name, and either may also hold an API key.
function withoutSecrets(value: string, cwd: string): string {
  const text = value.trimStart().startsWith("{") ? value : readSettingsText(resolve(cwd, value));
  const { permissions, sandbox, hooks } = parseJsonObject(text) ?? {};
  return JSON.stringify({ permissions, sandbox, hooks });
}

/** The same permissions in the terms of a sandbox that knows only paths. */
export type Access = {
  mayEdit: boolean;
  mayUseWeb: boolean;
  /** Permissions are bypassed, and no rule or flag takes anything away. */
  isUnlimited: boolean;
  /** Absolute paths, which may hold globs. */
  unreadable: string[];
  unwritable: string[];
  /** The rules that bar single commands, such as `Bash(git push *)`. */
  barredCommands: string[];
  barredHosts: string[];
};

/** Claude Code asks before it edits these, even when it accepts edits, because other programs run what they hold. */
export const PROTECTED_NAMES = [".git", ".claude", ".mcp.json", ".vscode", ".idea", ".husky"];

const EDITING_MODES: PermissionMode[] = ["acceptEdits", "auto", "bypassPermissions"];
// These take tools away in ways that the command line does not show.
const OPAQUE_FLAGS = ["--restricted", "--agent"];

/** `base` is the folder that a path with one leading slash counts from. */
type Rule = { tool: string; pattern?: string; base: string };

/** Whatever would prompt counts as refused. Where `cwd` is a copy of a project, the settings are read from `project`. */
export function accessOf(ctx: Context, mode: PermissionMode, flags: string[], cwd: string, project = cwd): Access {
  const general = new Set([
    ...[defaultProfile(ctx), callerProfile(ctx)].map(userSettingsPath),
    ...managedSettingsPaths(ctx),
  ]);
  const sources = [
    ...[...general].map((path) => ({ ...readSettings(path), base: dirname(path) })),
    ...projectSettingsPaths(project).map((path) => ({ ...readSettings(path), base: cwd })),
    ...flagValues(flags, "--settings").map((text) => ({ ...parseSettings(text), base: cwd })),
  ];
  const rules = [
    ...flagValues(flags, "--disallowedTools", "--disallowed-tools").flatMap((text) => rulesIn(text, cwd)),
    ...sources.flatMap(({ permissions: { deny = [], ask = [] } = {}, base }) => rulesIn([deny, ask].join(), base)),
    ...sources.flatMap(({ sandbox }) => [
      ...(sandbox?.filesystem?.denyRead ?? []).map((pattern) => ({ tool: "Read", pattern, base: "/" })),
      ...(sandbox?.filesystem?.denyWrite ?? []).map((pattern) => ({ tool: "Edit", pattern, base: "/" })),
    ]),
  ];
  const toolLists = flagValues(flags, "--tools").filter((tools) => tools !== "default");
  const has = (tool: string): boolean =>
    toolLists.every((tools) => tools.split(/[, ]+/).includes(tool)) &&
    !rules.some((rule) => rule.tool === tool && rule.pattern === undefined);
  const pathsOf = (...tools: string[]): string[] =>
    rules.flatMap(({ tool, pattern, base }) =>
      tools.includes(tool) && pattern ? locate(ctx, pattern, base, cwd) : [],
    );
  const isOpaque = hasFlag(flags, ...OPAQUE_FLAGS);
  const isNarrowed = isOpaque || rules.length + toolLists.length > 0 || sources.some(({ sandbox }) => sandbox);
  return {
    mayEdit: EDITING_MODES.includes(mode) && !isOpaque && ["Read", "Edit", "Write"].every(has),
    mayUseWeb: toolLists.length === 0 && !rules.some(({ tool }) => tool.startsWith("Web")),
    isUnlimited: mode === "bypassPermissions" && !isNarrowed,
    unreadable: has("Read") ? pathsOf("Read") : [cwd],
    unwritable: pathsOf("Edit", "Write"),
    barredCommands: rules.flatMap(({ tool, pattern }) => (tool === "Bash" && pattern ? pattern : [])),
    barredHosts: [
      ...sources.flatMap(({ sandbox }) => sandbox?.network?.deniedDomains ?? []),
      ...rules.flatMap(({ tool, pattern }) => (tool === "WebFetch" && /^domain:(.+)/.exec(pattern ?? "")?.[1]) || []),
    ],
  };
}

function rulesIn(text: string, base: string): Rule[] {
  const found = text.matchAll(/([\w*-]+)(?:\((.*?)\)(?=$|[, ]))?/g);
  return [...found].map(([, tool = "", pattern]) => ({ tool, pattern: pattern === "*" ? undefined : pattern, base }));
}

// Patterns are gitignore's, so a name with no slash matches at any depth.
function locate(ctx: Context, pattern: string, base: string, cwd: string): string {
  const path = pattern.replace(/\/\*\*$/, "");
  if (path.startsWith("//")) return resolve(path);
  if (path.startsWith("/")) return join(base, path);
  if (/^~(\/|$)/.test(path)) return join(ctx.paths.home, path.slice(1));
  return path === "**" ? cwd : resolve(cwd, pattern.includes("/") ? "" : "**", path);
}
