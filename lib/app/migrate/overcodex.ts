// What overcodex 0.2 and 0.3 install. Its accounts are already where overkit keeps them, and its footer and agent
// roles go on working.
import { join } from "node:path";
import { codexHomes, primaryAccount } from "../../clients/codex/homes.ts";
import { listFolder } from "../../core/files.ts";
import { editFile, type ReplacedTool, retireFiles, takePackages, withoutBlock } from "./steps.ts";

const SKILLS = ["handoff", "handoff-status", "handoff-cancel", "handoff-claude", "ultracode"];
const SIGNATURE = /overcodex|Codex-native UltraCode/i;
const TABLE = /^\s*\[/;
const HOOK_GROUP = /^\s*\[\[hooks\.\w+\]\]/;
const HOOK_HANDLER = /^\s*\[\[hooks\.\w+\.hooks\]\]/;

export const overcodex: ReplacedTool = {
  name: "overcodex",
  plan(ctx) {
    const codex = (name: string): string => join(primaryAccount(ctx).home, name);
    const hooks = listFolder(codex("hooks")).filter((name) => /^overcodex-.*\.sh$/.test(name));
    const prompts = SKILLS.flatMap((name) => [`skills/${name}/SKILL.md`, `prompts/${name}.md`]);
    return [
      ...codexHomes(ctx).flatMap(({ home }) => takePackages(ctx, join(home, "overcodex"), "codex")),
      ...editFile(ctx, codex("config.toml"), "its hooks", (file) =>
        withoutBlock(file, "overcodex hooks", othersTables),
      ),
      ...editFile(ctx, codex("AGENTS.md"), "its routing policy", (file) => withoutBlock(file, "overcodex ultracode")),
      ...editFile(ctx, join(ctx.paths.home, ".zshrc"), "its shell function", (file) =>
        withoutBlock(file, "overcodex integration"),
      ),
      ...retireFiles(ctx, [...hooks.map((name) => `hooks/${name}`), ...prompts].map(codex), SIGNATURE),
      ...retireFiles(ctx, [join(ctx.paths.bin, "codex-swap")], /^#![\s\S]*\.codex-accounts/),
    ];
  },
};

// Codex adds its own tables, such as the folders that it trusts, before a comment that ends the file. So they can lie
// between the markers, as can hooks that the user has put there.
function othersTables(lines: string[]): string[] {
  const isOldHook = (table: string[]): boolean => table.some((line) => /^\s*command\s*=.*\/overcodex-/.test(line));
  return splitAt(lines, (line) => TABLE.test(line) && !HOOK_HANDLER.test(line)).flatMap((group) => {
    if (!TABLE.test(group[0] ?? "")) return group.filter((line) => !/^\s*(#|$)/.test(line));
    if (!HOOK_GROUP.test(group[0] ?? "") || !isOldHook(group)) return group;
    const kept = splitAt(group, (line) => TABLE.test(line)).filter((table) => !isOldHook(table));
    return kept.length > 1 ? kept.flat() : [];
  });
}

function splitAt(lines: string[], startsPart: (line: string) => boolean): string[][] {
  const starts = lines.flatMap((line, index) => (index === 0 || startsPart(line) ? [index] : []));
  return starts.map((start, index) => lines.slice(start, starts[index + 1]));
}
