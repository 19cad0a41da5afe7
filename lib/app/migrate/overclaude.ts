// Takes over from overclaude 1.0 to 1.5: what it installs, and the choices, tokens and machines in its folder.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Node } from "jsonc-parser";
import * as v from "valibot";
import { readRoster } from "../../accounts/logins/roster.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { userSettingsPath } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { readText } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import type { Setting } from "../../core/settings.ts";
import { plural, shellQuote } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { LOOP_GUARD, ROUTING_GUARD } from "../../features/guards/settings.ts";
import { AUTO_SWAP, MODEL, THRESHOLD } from "../../features/swap/auto/settings.ts";
import { RETRY_SERVER_ERRORS } from "../../features/swap/settings.ts";
import { storedTokens, storeToken } from "../../features/tokens/store.ts";
import { systemVault } from "../../features/tokens/vaults.ts";
import { readKeychain, usesKeychain } from "../../os/keychain.ts";
import { nodeAt, remove, valueAt } from "../../services/installer/edits/json-document.ts";
import { splitLines } from "../../services/installer/edits/text.ts";
import type { UserFile } from "../../services/installer/edits/user-file.ts";
import { KEEPALIVE } from "../../services/scheduler/tick.ts";
import {
  contains,
  copySetting,
  editFile,
  launchAgents,
  type MigrationStep,
  type ReplacedTool,
  retireAgent,
  retireFiles,
  takePackages,
  withoutBlock,
} from "./steps.ts";

const SCRIPTS = ["hooks/handoff-inject.sh", "hooks/ctx-watch.sh", "hooks/ctx-notify.sh", "statusline-command.sh"];
// A user's own script may read claude-swap's cache in that folder, but only overclaude's use these two paths.
const SCRIPT_SIGNATURE = /^(?=[\s\S]*\.claude-swap-backup)[\s\S]*(\/ctx\b|handoff-pending-)/;
const SKILL_SIGNATURE = /swap-guard (preflight|flag|path)\b/;
const ENGINE_SIGNATURE = /^#![\s\S]*\.claude-swap-backup/;
const POLICY_SIGNATURE = /^# ULTRACODE\.md — Model & Effort Routing/;
const ENGINE_HOOK = /^~\/\.local\/bin\/swap-guard (ratelimit|artifact-log|route-guard|.+ --hook)$/;
const PERMISSIONS = ["Bash(cswap *)", "Bash(swap-guard *)"];

const MARKERS = {
  "keepalive.off": KEEPALIVE,
  "instant-swap.off": INSTANT_SWAP,
  "route-guard.off": ROUTING_GUARD,
  "server-retry.on": RETRY_SERVER_ERRORS,
  "loop-guard.on": LOOP_GUARD,
};
const AUTO_FLAGS = { "--threshold": THRESHOLD, "--model": MODEL };

const Tokens = v.record(v.string(), v.object({ expires: v.number() }));
const Fleet = v.object({ hosts: v.array(v.object({ name: v.string() })) });

export const overclaude: ReplacedTool = {
  name: "overclaude",
  plan(ctx) {
    const claude = (name: string): string => join(defaultProfile(ctx).dir, name);
    const agents = launchAgents(ctx, "com.overclaude.", /swap-guard/);
    const policy = retireFiles(ctx, [claude("ULTRACODE.md")], POLICY_SIGNATURE);
    const skills = [claude("skills/swap/SKILL.md"), claude("skills/handoff/SKILL.md")];
    // A reference to a file is removed before the file, since after a kill it is recognised by that file's content.
    const retiring = [
      ...agents.map((path) => retireAgent(ctx, path)),
      ...editFile(ctx, userSettingsPath(defaultProfile(ctx)), "its hooks, statusline and permissions", (file) =>
        withoutEntries(ctx, file),
      ),
      ...editFile(ctx, join(ctx.paths.home, ".zshrc"), "its shell functions", (file) =>
        withoutBlock(file, "claude-swap integration"),
      ),
      ...(policy.length > 0 ? editFile(ctx, claude("CLAUDE.md"), "the import of its policy", withoutImport) : []),
      ...policy,
      ...retireFiles(ctx, SCRIPTS.map(claude), SCRIPT_SIGNATURE),
      ...retireFiles(ctx, skills, SKILL_SIGNATURE),
      ...retireFiles(ctx, [join(ctx.paths.bin, "swap-guard")], ENGINE_SIGNATURE),
    ];
    const packages = takePackages(ctx, overclaudeFolder(ctx), "claude");
    if (retiring.length === 0) return packages;
    return [...takeChoices(ctx, agents), ...takeTokens(ctx), ...nameMachines(ctx), ...packages, ...retiring];
  },
};

function overclaudeFolder(ctx: Context): string {
  return join(ctx.paths.home, ".claude-swap-backup");
}

function withoutImport(file: UserFile): string {
  return splitLines(file)
    .filter((line) => line.trim() !== "@ULTRACODE.md")
    .join("");
}

function withoutEntries(ctx: Context, original: UserFile): string {
  // Without a hook of overclaude's, these permissions are the user's own.
  if (!findCaller(ctx, original)) return original.text;
  const next = (file: UserFile): Node | undefined =>
    findCaller(ctx, file) ??
    nodeAt(file, ["permissions", "allow"])?.children?.find(({ value }) => PERMISSIONS.includes(value));
  let file = original;
  for (let node = next(file); node; node = next(file)) file = { ...file, text: remove(file, node, { depth: 0 }) };
  return file.text;
}

// A group that has hooks of the user's too loses only overclaude's.
function findCaller(ctx: Context, file: UserFile): Node | undefined {
  if (!/swap-guard|\.claude\//.test(file.text)) return undefined;
  const isTheirs = (node: Node): boolean => isOwnCommand(ctx, (valueAt(file, node) as { command?: unknown })?.command);
  const events = nodeAt(file, ["hooks"])?.children ?? [];
  for (const group of events.flatMap((event) => event.children?.[1]?.children ?? [])) {
    const hooks = group.children?.find((member) => member.children?.[0]?.value === "hooks")?.children?.[1]?.children;
    const theirs = hooks?.filter(isTheirs) ?? [];
    if (theirs[0]) return theirs.length === hooks?.length ? group : theirs[0];
  }
  return [nodeAt(file, ["statusLine"])].find((node) => node && isTheirs(node));
}

function isOwnCommand(ctx: Context, command: unknown): boolean {
  const script = SCRIPTS.find((name) => command === `bash ~/.claude/${name}`);
  if (!script) return ENGINE_HOOK.test(String(command));
  return contains(join(defaultProfile(ctx).dir, script), SCRIPT_SIGNATURE);
}

/** `agents` are its launch agents. Auto-swap is on if its agent is among them. */
function takeChoices(ctx: Context, agents: string[]): MigrationStep[] {
  const choices = Object.entries(MARKERS)
    .filter(([marker]) => existsSync(join(overclaudeFolder(ctx), marker)))
    .map(([marker, setting]): [Setting, unknown] => [setting, marker.endsWith(".on")]);
  const autoSwap = agents.find((path) => path.endsWith(".autoswap.plist"));
  const words = [...(autoSwap ? (readText(autoSwap) ?? "") : "").matchAll(/<string>([^<]*)</g)].map(([, word]) => word);
  if (autoSwap) choices.push([AUTO_SWAP, true]);
  for (const [flag, setting] of Object.entries(AUTO_FLAGS)) {
    if (words.includes(flag)) choices.push([setting, words[words.indexOf(flag) + 1]]);
  }
  return choices.map(([setting, value]) => ({
    what: `Set ${setting.key} to ${value}, unless it is set already`,
    run: () => copySetting(ctx, setting, value),
  }));
}

// A long-lived token is never renewed, so a second copy does it no harm.
function takeTokens(ctx: Context): MigrationStep[] {
  const tokens = Object.entries(parseJson(Tokens, readText(join(overclaudeFolder(ctx), "tokens.json"))) ?? {});
  if (tokens.length === 0 || !usesKeychain(ctx)) return [];
  const run = async (): Promise<string[]> => {
    const messages: string[] = [];
    for (const [email, { expires }] of tokens) {
      const [account, twin] = readRoster(ctx).accounts.filter((one) => one.email === email);
      if (account && storedTokens(ctx).some(({ accountId }) => accountId === account.id)) continue;
      const secret = await readKeychain(ctx, "overclaude-token", email);
      if (account && !twin && secret) await storeToken(ctx, account, systemVault(ctx), secret, expires * SECOND);
      else messages.push(`The long-lived token of ${email} was not taken. Make a new one with: swap-guard token add`);
    }
    return messages;
  };
  return [{ what: `Copy ${plural(tokens.length, "long-lived token")}`, run }];
}

// A machine can join only once it has overkit too.
function nameMachines(ctx: Context): MigrationStep[] {
  const { hosts = [] } = parseJson(Fleet, readText(join(overclaudeFolder(ctx), "fleet.json"))) ?? {};
  if (hosts.length === 0) return [];
  const run = (): string[] =>
    hosts.map(({ name }) => `Install overkit on ${name}, then run: fleet add ${shellQuote(name)}`);
  return [{ what: `List the ${plural(hosts.length, "machine")} of its fleet, for you to add again`, run }];
}
