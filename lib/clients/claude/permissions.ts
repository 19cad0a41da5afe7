// What besides its mode decides what a session may do, in Claude Code 2.1.358: its flags and its settings.
import { resolve } from "node:path";
import { parseJsonObject } from "../../core/json.ts";
import { lastingFlags } from "./client.ts";
import type { Profile } from "./profile.ts";
import { readSettingsText, readUserSettings } from "./user-settings.ts";

const WIDENING = ["--allowedTools", "--allowed-tools", "--add-dir"];
const NARROWING = [
  ...["--disallowedTools", "--disallowed-tools", "--tools", "--restricted", "--settings", "--setting-sources"],
  ...["--strict-mcp-config", "--disable-slash-commands", "--safe-mode", "--agent", "--agents"],
];

export const NO_TOOLS = ["--tools=", "--strict-mcp-config"];

/** Those of a session's flags that bear on permissions, each value as one word: `--flag=value`. */
export function permissionFlags(argv: string[], cwd: string): string[] {
  const words = lastingFlags(argv);
  let flag = "";
  return words.flatMap((word, index) => {
    const [, name, inline] = /^(--?[\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    flag = name ?? flag;
    if (![...WIDENING, ...NARROWING].includes(flag)) return [];
    const value = name ? inline : word;
    if (value === undefined) return words[index + 1]?.startsWith("-") === false ? [] : [flag];
    return [`${flag}=${flag === "--settings" ? withoutSecrets(value, cwd) : value}`];
  });
}

/** What all these sets of flags allow: every flag that narrows, and only the widening ones that they share. */
export function commonFlags(sets: string[][]): string[] {
  const kept = [...new Set(sets.flat())].filter(
    (flag) => !flag.startsWith("--tools=") && (isNarrowing(flag) || sets.every((flags) => flags.includes(flag))),
  );
  // The client adds up several --tools flags, so they are replaced by one.
  const [first, ...others] = sets
    .map((flags) => flags.filter((flag) => flag.startsWith("--tools=")))
    .filter((flags) => flags.length > 0 && !flags.includes("--tools=default"))
    .map((flags) => flags.flatMap((flag) => flag.slice("--tools=".length).split(/[, ]+/)));
  const shared = first?.filter((tool) => others.every((tools) => tools.includes(tool)));
  return shared ? [...kept, `--tools=${shared.join(",")}`] : kept;
}

function isNarrowing(word: string): boolean {
  return NARROWING.includes(word.split("=")[0] ?? "");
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
