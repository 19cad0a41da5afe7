// What a permission mode, flags and settings of Claude Code 2.1.358 come to, for a sandbox that knows only paths.

import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { lenient, parseJson } from "../../core/json.ts";
import type { PermissionMode } from "./headless.ts";
import { callerProfile, defaultProfile } from "./profile.ts";
import { readSettingsText, userSettingsPath } from "./user-settings.ts";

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
const MANAGED_FOLDERS = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];
// These take tools away in ways that the command line does not show.
const OPAQUE_FLAGS = ["--restricted", "--agent"];

const list = v.fallback(v.array(v.string()), []);
const Settings = v.object({
  permissions: lenient(v.object({ deny: list, ask: list })),
  sandbox: lenient(
    v.object({
      filesystem: lenient(v.object({ denyRead: list, denyWrite: list })),
      network: lenient(v.object({ deniedDomains: list })),
    }),
  ),
});

/** `base` is the folder that a path with one leading slash counts from. */
type Rule = { tool: string; pattern?: string; base: string };

/** `flags` have each value in the same word: `--flag=value`. Whatever would prompt counts as refused.
 * `project` has the settings, where `cwd` is a copy of it. */
export function accessOf(ctx: Context, mode: PermissionMode, flags: string[], cwd: string, project = cwd): Access {
  const values = (...names: string[]): string[] =>
    flags.flatMap((flag) => (names.includes(flag.split("=")[0] ?? "") ? flag.slice(flag.indexOf("=") + 1) : []));
  const sources = [
    ...settingsFiles(ctx, cwd, project).map(({ path, base }) => ({ text: readSettingsText(path), base })),
    ...values("--settings").map((text) => ({ text, base: cwd })),
  ].map(({ text, base }) => ({ ...parseJson(Settings, text), base }));
  const rules = [
    ...values("--disallowedTools", "--disallowed-tools").flatMap((text) => rulesIn(text, cwd)),
    ...sources.flatMap(({ permissions: { deny = [], ask = [] } = {}, base }) => rulesIn([deny, ask].join(), base)),
    ...sources.flatMap(({ sandbox }) => [
      ...(sandbox?.filesystem?.denyRead ?? []).map((pattern) => ({ tool: "Read", pattern, base: "/" })),
      ...(sandbox?.filesystem?.denyWrite ?? []).map((pattern) => ({ tool: "Edit", pattern, base: "/" })),
    ]),
  ];
  const toolLists = values("--tools").filter((tools) => tools !== "default");
  const has = (tool: string): boolean =>
    toolLists.every((tools) => tools.split(/[, ]+/).includes(tool)) &&
    !rules.some((rule) => rule.tool === tool && rule.pattern === undefined);
  const pathsOf = (...tools: string[]): string[] =>
    rules.flatMap(({ tool, pattern, base }) =>
      tools.includes(tool) && pattern ? locate(ctx, pattern, base, cwd) : [],
    );
  const isOpaque = values(...OPAQUE_FLAGS).length > 0;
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

function settingsFiles(ctx: Context, cwd: string, project: string): { path: string; base: string }[] {
  const own = [defaultProfile(ctx), callerProfile(ctx)].map(userSettingsPath);
  const managed = MANAGED_FOLDERS.map((folder) => join(folder, "managed-settings.json"));
  return [
    ...[...new Set([...own, ...managed])].map((path) => ({ path, base: dirname(path) })),
    ...["settings.json", "settings.local.json"].map((name) => ({ path: join(project, ".claude", name), base: cwd })),
  ];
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
