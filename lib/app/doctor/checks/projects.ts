// Checks the mappings, and names whatever starts Claude Code in a mapped folder without overkit's launcher or hooks.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { homeOf } from "../../../accounts/logins/account.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { defaultProfile } from "../../../clients/claude/profile.ts";
import { disablesHooks, settingsPaths, userSettingsPath } from "../../../clients/claude/user-settings.ts";
import type { Context } from "../../../core/context.ts";
import { listFolder, readText } from "../../../core/files.ts";
import { plural, shownPath } from "../../../core/text.ts";
import { mappedAccount, projectName } from "../../../features/projects/assign.ts";
import { mappingArguments } from "../../../features/projects/boundary.ts";
import { folderMappings, isFolder } from "../../../features/projects/mappings.ts";
import type { Diagnosis, Problem } from "../../../services/installer/part.ts";
import { allStartupFiles } from "../../install/program.ts";

const HELD = "so in a mapped folder it may start on the wrong account and be held";
const WRAPPER_SETTING = "claudeCode.claudeProcessWrapper";

/** Each editor's folder of extensions, and its folder among the applications' settings. */
const EDITORS = [
  { name: "VS Code", extensions: ".vscode", settings: "Code" },
  { name: "Cursor", extensions: ".cursor", settings: "Cursor" },
  { name: "Windsurf", extensions: ".windsurf", settings: "Windsurf" },
];

export async function examineProjects(ctx: Context): Promise<Diagnosis> {
  const { accounts } = readRoster(ctx);
  const mapped = folderMappings(ctx);
  if (mapped.length === 0) return { problems: [] };
  const orphans = mapped
    .filter(({ mapping }) => mapping.mode === "fixed" && !mappedAccount(accounts, mapping))
    .map(({ key }) => ({
      problem: `${projectName(ctx, { key })} is mapped to an account that is gone, so no session starts there.`,
      fix: `Give it another with overkit map, or run: overkit unmap ${mappingArguments(key)}`,
    }));
  const folders = mapped.map(({ key }) => key).filter(isFolder);
  return {
    summary: `${plural(mapped.length, "mapping")}. Scripts, tmux commands and \`timeout claude\` skip the shell's claude, and are held on another pool`,
    problems: [...orphans, ...(await shellBypasses(ctx)), ...editorBypasses(ctx), ...withoutHooks(ctx, folders)],
  };
}

async function shellBypasses(ctx: Context): Promise<Problem[]> {
  const others = [".bash_aliases", ".zshenv", ".zprofile", ".aliases"].map((name) => join(ctx.paths.home, name));
  const fishFunction = join(ctx.paths.userConfig, "fish/functions/claude.fish");
  return [...(await allStartupFiles(ctx)), ...others, fishFunction].flatMap((path) =>
    (readText(path) ?? "").split("\n").flatMap((line, index) => {
      const name = bypassIn(line);
      const problem = `${name} in ${shownPath(ctx, path)}, line ${index + 1}, skips overkit's claude, ${HELD}.`;
      return name ? [{ problem, fix: "Remove it, or have it call: swap-guard launch --" }] : [];
    }),
  );
}

// An alias that expands to the bare word `claude` still reaches the shell function.
function bypassIn(line: string): string | undefined {
  if (/^\s*(function\s+claude(?![\w-])|claude\s*\(\))/.test(line)) return "The function claude";
  const [, name, value = ""] = /^\s*alias\s+([\w.-]+)[= ](.*)/.exec(line) ?? [];
  const isDirect = /(\/|\\|\b(command|env|exec|npx|nohup|timeout)\s+(\S+\s+)*?)claude(?![\w./-])/.test(value);
  return isDirect && !/\b(cd|ls)\s/.test(value) ? `The alias ${name}` : undefined;
}

function editorBypasses(ctx: Context): Problem[] {
  const { home, userConfig } = ctx.paths;
  const root = ctx.platform === "darwin" ? join(home, "Library/Application Support") : userConfig;
  return EDITORS.flatMap(({ name, extensions, settings }) => {
    const installed = listFolder(join(home, extensions, "extensions"));
    if (!installed.some((one) => one.startsWith("anthropic.claude-code"))) return [];
    if (readText(join(root, settings, "User/settings.json"))?.includes(WRAPPER_SETTING)) return [];
    const fix = `Set ${WRAPPER_SETTING} there, as docs/projects.md shows under "Editors and scripts".`;
    return [{ problem: `The Claude Code extension of ${name} skips overkit's claude, ${HELD}.`, fix }];
  });
}

function withoutHooks(ctx: Context, folders: string[]): Problem[] {
  const shared = defaultProfile(ctx);
  const adopted = readRoster(ctx).accounts.filter((account) => account.adopted);
  const files = [
    ...folders.flatMap((folder) => settingsPaths(shared, folder)),
    ...adopted.map((account) => userSettingsPath(homeOf(account))),
  ];
  const disabled = [...new Set(files)].filter(disablesHooks).map((path) => ({
    problem: `${shownPath(ctx, path)} turns overkit's hooks off, so nothing holds a prompt that is on the wrong pool.`,
    fix: 'Remove "disableAllHooks", or the entry for overkit in "enabledPlugins".',
  }));
  const unlinked = adopted
    .filter(({ home }) => !existsSync(join(home, "skills/overkit/hooks/hooks.json")))
    .map(({ home }) => ({
      problem: `Sessions with CLAUDE_CONFIG_DIR=${shownPath(ctx, home)} lack overkit's hooks, so no mapping holds them.`,
      fix: "To share your skills folder with it, run: ccherd setup",
    }));
  return [...disabled, ...unlinked];
}
