// What install sets up in Claude Code: the plugins and the statusline. Claude Code loads a folder under skills/ as a
// plugin, with no marketplace and no edit to settings.json.

import { join } from "node:path";
import { description, version } from "../../../package.json";
import boundary from "../../assets/commands-plugin/boundary.js" with { type: "text" };
import index from "../../assets/commands-plugin/index.js" with { type: "text" };
import loopGuard from "../../assets/commands-plugin/loop-guard.js" with { type: "text" };
import readings from "../../assets/commands-plugin/readings.js" with { type: "text" };
import register from "../../assets/commands-plugin/register.js" with { type: "text" };
import followup from "../../assets/skills/followup.md" with { type: "text" };
import handoff from "../../assets/skills/handoff.md" with { type: "text" };
import queue from "../../assets/skills/queue.md" with { type: "text" };
import swap from "../../assets/skills/swap.md" with { type: "text" };
import type { Hook } from "../../clients/claude/hook-protocol.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { readUserSettings, userSettingsPath, whyIgnored } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { isWritable, leadsTo, listFolder } from "../../core/files.ts";
import { formatJson } from "../../core/json.ts";
import { EXECUTABLES, installedExecutable, portableExecutable } from "../../core/paths.ts";
import { readSetting } from "../../core/settings.ts";
import { shellQuote, shownPath } from "../../core/text.ts";
import { LOOP_GUARD } from "../../features/guards/settings.ts";
import { mappingsPath } from "../../features/projects/file.ts";
import type { Edit } from "../../services/installer/edits/kinds.ts";
import { saveChoice } from "../../services/installer/engine.ts";
import type { Part, Problem } from "../../services/installer/part.ts";
import { RENDER_PREFIX, STATUSLINE_USE } from "../../views/statusline/settings.ts";
import { HOOKS } from "./hooks.ts";
import { LOOP_PLUGIN } from "./loop-plugin.ts";

/** The plugin's skills: each name, and its SKILL.md. */
const SKILLS: Record<string, string> = { swap, handoff, queue, followup };

const COMMANDS_DESCRIPTION = "Shows the answers to overkit's slash commands as plain output";

/** The function hooks are a plugin of their own, so that a client which rejects them loses nothing else. */
export const COMMANDS_PLUGIN: Record<string, string> = {
  "overkit-commands/.claude-plugin/plugin.json": pluginManifest("overkit-commands", COMMANDS_DESCRIPTION),
  "overkit-commands/hooks/hooks.json": `${formatJson({ modules: ["./index.js"] })}\n`,
  "overkit-commands/hooks/boundary.js": boundary,
  "overkit-commands/hooks/index.js": index,
  "overkit-commands/hooks/loop-guard.js": loopGuard,
  "overkit-commands/hooks/readings.js": readings,
  "overkit-commands/hooks/register.js": register,
};

// A hook that starts without a shell needs an absolute path, so the plugins are kept out of a dotfiles repository.
const NOT_FOR_GIT = "# overkit writes these files for each machine.\n*\n";

// The client otherwise redraws only after a reply, and a switch made in another terminal would go unseen.
const REFRESH_SECONDS = 5;

export const pluginPart: Part = {
  name: "Claude Code plugin",
  edits(ctx) {
    const skills = Object.entries(SKILLS).map(([name, text]) => [`overkit/skills/${name}/SKILL.md`, text] as const);
    const files = [...skills, ...Object.entries(COMMANDS_PLUGIN)];
    return [
      ...pluginFiles(ctx, "overkit", undefined),
      skillsFile(ctx, "overkit-commands/.gitignore", NOT_FOR_GIT),
      ...files.map(([name, text]) => skillsFile(ctx, name, withPaths(ctx, name, text))),
    ];
  },
  afterInstall: (ctx) => unlinkedPlugins(ctx).map(({ problem, fix }) => `${problem} ${fix}`),
};

/** The plugins that are installed outside a read-only skills folder, and not yet linked from it. */
export function unlinkedPlugins(ctx: Context): Problem[] {
  const [skills, folder] = [skillsFolder(ctx), pluginsFolder(ctx)];
  const names =
    skills === folder ? [] : listFolder(folder).filter((name) => !leadsTo(join(skills, name), join(folder, name)));
  if (names.length === 0) return [];
  const links = names.map((name) => `${shownPath(ctx, join(skills, name))} to ${shownPath(ctx, join(folder, name))}`);
  const problem = `${shownPath(ctx, skills)} is read-only, so Claude Code does not load overkit's hooks and commands yet.`;
  return [{ problem, fix: `In whatever manages that folder, link ${links.join(" and ")}.` }];
}

function skillsFolder(ctx: Context): string {
  return join(defaultProfile(ctx).dir, "skills");
}

// Under Nix, the user can declare a link in the skills folder, but nothing can write there.
function pluginsFolder(ctx: Context): string {
  const skills = skillsFolder(ctx);
  return isWritable(join(skills, "any")) ? skills : join(ctx.paths.program, "plugins");
}

export const loopGuardPart: Part = {
  name: "Loop guard",
  edits: (ctx) => (readSetting(ctx, LOOP_GUARD) ? pluginFiles(ctx, LOOP_PLUGIN, "loop guard") : []),
};

export function hooksFilePath(ctx: Context): string {
  return join(defaultProfile(ctx).dir, "skills/overkit/hooks/hooks.json");
}

/**
 * Replaces `{{settings}}`, `{{mappings}}` and each `{{<executable>}}` in an asset with the installed path: as one shell word in a .md
 * file, and as the inside of a double-quoted string anywhere else.
 */
export function withPaths(ctx: Context, fileName: string, text: string): string {
  const quote = fileName.endsWith(".md") ? shellQuote : (path: string) => JSON.stringify(path).slice(1, -1);
  return EXECUTABLES.reduce(
    (filled, name) => filled.replaceAll(`{{${name}}}`, () => quote(installedExecutable(ctx.paths, name))),
    text
      .replaceAll("{{settings}}", () => quote(ctx.paths.settings))
      .replaceAll("{{mappings}}", () => quote(mappingsPath(ctx))),
  );
}

function pluginFiles(ctx: Context, name: string, runBy: Hook["runBy"]): Edit[] {
  const hooks: Record<string, object[]> = {};
  for (const { event, matcher, onlyIf, ...hook } of HOOKS.filter((one) => one.runBy === runBy)) {
    const command = installedExecutable(ctx.paths, hook.executable);
    // With `args`, the client starts the command itself, without a shell.
    const entry = { type: "command", if: onlyIf, command, args: ["hook", hook.name], timeout: hook.timeoutSeconds };
    hooks[event] = [...(hooks[event] ?? []), { matcher, hooks: [entry] }];
  }
  return [
    skillsFile(ctx, `${name}/.gitignore`, NOT_FOR_GIT),
    skillsFile(ctx, `${name}/.claude-plugin/plugin.json`, pluginManifest(name, description)),
    skillsFile(ctx, `${name}/hooks/hooks.json`, `${formatJson({ hooks })}\n`),
  ];
}

function pluginManifest(name: string, description: string): string {
  return `${formatJson({ name, version, description, author: { name: "overkit" } })}\n`;
}

function skillsFile(ctx: Context, name: string, content: string): Edit {
  return { kind: "file", path: join(pluginsFolder(ctx), name), content };
}

/** overkit's statusline command and nothing more, in any home folder. */
export const OUR_STATUSLINE = /^(BUN_\w+=\w+ )*('[^']*|"[^"]*|\S*)\/\.local\/lib\/overkit\/bin\/statusline['"]?$/;

/** The command in Claude Code's settings, if it is not overkit's. */
export function foreignStatusline(ctx: Context): string | undefined {
  const command = readUserSettings(defaultProfile(ctx)).statusLine?.command;
  return command === undefined || OUR_STATUSLINE.test(command) ? undefined : command;
}

export const statuslinePart: Part = {
  name: "Statusline",
  edits(ctx, choices) {
    const use = choices.statusline ?? readSetting(ctx, STATUSLINE_USE);
    if (use === "own") return [];
    // If the user has set up a statusline since the last install, only a new --statusline replaces it.
    const mayReplace = use === "both" || choices.statusline === "overkit";
    return [
      {
        kind: "jsonKey",
        path: userSettingsPath(defaultProfile(ctx)),
        keys: ["statusLine"],
        value: {
          type: "command",
          // Unlike a hook's, this command always goes through a shell.
          // On macOS a render calls libSystem through bun:ffi, which needs the JIT.
          command: `${ctx.platform === "darwin" ? "" : `${RENDER_PREFIX} `}${portableExecutable("statusline")}`,
          refreshInterval: REFRESH_SECONDS,
        },
        signature: "command",
        variants: OUR_STATUSLINE,
        ifTaken: mayReplace
          ? undefined
          : "Kept your statusline. To add overkit's rows to it, run: overkit install --add-rows",
      },
    ];
  },
  async afterInstall(ctx, { statusline }) {
    const isNew = statusline !== undefined && statusline !== readSetting(ctx, STATUSLINE_USE);
    const problem = whyIgnored(defaultProfile(ctx));
    return [
      ...(isNew ? [await saveChoice(ctx, STATUSLINE_USE, statusline)] : []),
      ...(problem ? [`${problem} Take out any comment or trailing comma.`] : []),
    ];
  },
};
