// Claude Code loads a folder under skills/ as a plugin, with no marketplace and no edit to settings.json.
import { join } from "node:path";
import { description, version } from "../../../package.json";
import type { Hook } from "../../clients/claude/hook-protocol.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { EXECUTABLES } from "../../core/executables.ts";
import { formatJson } from "../../core/json.ts";
import { installedExecutable } from "../../core/paths.ts";
import { readSetting } from "../../core/settings.ts";
import { shellQuote } from "../../core/text.ts";
import { LOOP_GUARD } from "../../features/guards/settings.ts";
import type { Edit } from "../../services/installer/edits/kinds.ts";
import type { Part } from "../../services/installer/part.ts";
import { HOOKS } from "../hooks/table.ts";
import { LOOP_PLUGIN } from "./loop-plugin.ts";
import { EXTRA_FILES, SKILLS } from "./skills.ts";

export const pluginPart: Part = {
  name: "Claude Code plugin",
  edits(ctx) {
    const skills = Object.entries(SKILLS).map(([name, text]) => [`overkit/skills/${name}/SKILL.md`, text] as const);
    const files = [...skills, ...Object.entries(EXTRA_FILES)];
    return [
      ...pluginFiles(ctx, "overkit", undefined),
      ...files.map(([name, text]) => skillsFile(ctx, name, withPaths(ctx, name, text))),
    ];
  },
};

export const loopGuardPart: Part = {
  name: "Loop guard",
  edits: (ctx) => (readSetting(ctx, LOOP_GUARD) ? pluginFiles(ctx, LOOP_PLUGIN, "loop guard") : []),
};

export function hooksFilePath(ctx: Context): string {
  return join(defaultProfile(ctx).dir, "skills/overkit/hooks/hooks.json");
}

/** An asset's text with `{{settings}}` and each `{{executable}}` filled in, quoted to suit the file it is for. */
export function withPaths(ctx: Context, fileName: string, text: string): string {
  const quote = fileName.endsWith(".md") ? shellQuote : (path: string) => JSON.stringify(path).slice(1, -1);
  return EXECUTABLES.reduce(
    (filled, name) => filled.replaceAll(`{{${name}}}`, () => quote(installedExecutable(ctx.paths, name))),
    text.replaceAll("{{settings}}", () => quote(ctx.paths.settings)),
  );
}

function pluginFiles(ctx: Context, name: string, runBy: Hook["runBy"]): Edit[] {
  const manifest = { name, version, description, author: { name: "overkit" } };
  const hooks = hookRegistrations(
    ctx,
    HOOKS.filter((hook) => hook.runBy === runBy),
  );
  return [
    skillsFile(ctx, `${name}/.claude-plugin/plugin.json`, `${formatJson(manifest)}\n`),
    skillsFile(ctx, `${name}/hooks/hooks.json`, `${formatJson({ hooks })}\n`),
  ];
}

function skillsFile(ctx: Context, name: string, content: string): Edit {
  return { kind: "file", path: join(defaultProfile(ctx).dir, "skills", name), content };
}

// With `args`, the client starts the command itself, without a shell.
function hookRegistrations(ctx: Context, registered: Hook[]): Record<string, object[]> {
  const events: Record<string, object[]> = {};
  for (const { event, matcher, onlyIf, executable, name, timeoutSeconds } of registered) {
    const command = installedExecutable(ctx.paths, executable);
    const hooks = [{ type: "command", if: onlyIf, command, args: ["hook", name], timeout: timeoutSeconds }];
    events[event] = [...(events[event] ?? []), { matcher, hooks }];
  }
  return events;
}
