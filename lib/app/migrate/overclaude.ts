// What overclaude 1.0 to 1.5 installs.
import { join } from "node:path";
import type { Node } from "jsonc-parser";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { userSettingsPath } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { overclaudeFolder } from "../../features/handoff/peer-folder.ts";
import { nodeAt, remove, valueAt } from "../../services/installer/edits/json-document.ts";
import { splitLines } from "../../services/installer/edits/lines.ts";
import type { UserFile } from "../../services/installer/edits/user-file.ts";
import { takeState } from "./overclaude-state.ts";
import { takePackages } from "./packages.ts";
import { editFile, holds, launchAgents, retireAgent, retireFiles, withoutBlock } from "./retire.ts";
import type { OldTool } from "./task.ts";

const SCRIPTS = ["hooks/handoff-inject.sh", "hooks/ctx-watch.sh", "hooks/ctx-notify.sh", "statusline-command.sh"];
// A script of the user's own may read claude-swap's cache in that folder, but has no use for these.
const SCRIPT_SIGN = /^(?=[\s\S]*\.claude-swap-backup)[\s\S]*(\/ctx\b|handoff-pending-)/;
const SKILL_SIGN = /swap-guard (preflight|flag|path)\b/;
const ENGINE_SIGN = /^#![\s\S]*\.claude-swap-backup/;
const POLICY_SIGN = /^# ULTRACODE\.md — Model & Effort Routing/;
const ENGINE_HOOK = /^~\/\.local\/bin\/swap-guard (ratelimit|artifact-log|route-guard|.+ --hook)$/;
const PERMISSIONS = ["Bash(cswap *)", "Bash(swap-guard *)"];

export const overclaude: OldTool = {
  name: "overclaude",
  plan(ctx) {
    const claude = (name: string): string => join(defaultProfile(ctx).dir, name);
    const agents = launchAgents(ctx, "com.overclaude.", /swap-guard/);
    const policy = retireFiles(ctx, [claude("ULTRACODE.md")], POLICY_SIGN);
    const skills = [claude("skills/swap/SKILL.md"), claude("skills/handoff/SKILL.md")];
    // Whatever names a file goes before that file, by which a later run would recognise it.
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
      ...retireFiles(ctx, SCRIPTS.map(claude), SCRIPT_SIGN),
      ...retireFiles(ctx, skills, SKILL_SIGN),
      ...retireFiles(ctx, [join(ctx.paths.bin, "swap-guard")], ENGINE_SIGN),
    ];
    if (retiring.length === 0) return [];
    return [...takeState(ctx, agents), ...takePackages(ctx, overclaudeFolder(ctx), "claude"), ...retiring];
  },
};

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
  return holds(join(defaultProfile(ctx).dir, script), SCRIPT_SIGN);
}
