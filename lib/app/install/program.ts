// The executables, and the shell files that put them on PATH. All go in overkit's own folder, which is where hooks and
// overkit itself look for them, and each whose name is free goes in ~/.local/bin as well.

import { existsSync } from "node:fs";
import { basename, isAbsolute, join, relative } from "node:path";
import fish from "../../assets/shell/completions.fish" with { type: "text" };
import sh from "../../assets/shell/completions.sh" with { type: "text" };
import fishInit from "../../assets/shell/init.fish" with { type: "text" };
import shInit from "../../assets/shell/init.sh" with { type: "text" };
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { followLinks } from "../../core/files.ts";
import { formatJson } from "../../core/json.ts";
import { abbreviatePath, EXECUTABLES, installedExecutable, locationsPath } from "../../core/paths.ts";
import { findProgram, run, spawn } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import type { Edit } from "../../services/installer/edits/kinds.ts";
import type { Part } from "../../services/installer/part.ts";

export const programPart: Part = {
  name: "Program",
  async edits(ctx) {
    await requireCombinedBuild(ctx);
    const { paths, executable: source } = ctx;
    const linkTo = installedExecutable(paths, "overkit");
    const locations = formatJson({ home: paths.home, data: paths.data, settings: paths.settings });
    return [
      { kind: "executable", path: linkTo, source },
      ...EXECUTABLES.filter((name) => name !== "overkit").map(
        (name): Edit => ({ kind: "executable", path: installedExecutable(paths, name), source, linkTo }),
      ),
      { kind: "file", path: locationsPath(paths.home), content: `${locations}\n` },
    ];
  },
};

export const commandsPart: Part = {
  name: "Commands",
  edits: ({ paths, executable: source }) =>
    EXECUTABLES.map((name) => {
      const linkTo = installedExecutable(paths, name);
      const ours = abbreviatePath(linkTo, paths.home);
      const ifTaken = `Kept, because it is another program's. overkit's is ${ours}; to give it this name, remove the other and run: overkit install`;
      return { kind: "executable", path: join(paths.bin, name), source, linkTo, ifTaken };
    }),
};

// Bun itself, or an executable compiled alone, would be installed under names that it does not answer to.
async function requireCombinedBuild(ctx: Context): Promise<void> {
  const child = spawn(ctx, [ctx.executable, "--version"], { argv0: "cswap", stderr: "ignore" });
  if ((await child.stdout.text()).startsWith("cswap ")) return;
  throw new KitError("ProcessError", "Only the combined build can install itself.", "Run: ./install.sh");
}

const SHELLS = ["zsh", "bash", "fish"] as const;
type Shell = (typeof SHELLS)[number];

/** Each shell's start-up file gets one line, which loads a file of overkit's. Upgrades then change only that file. */
export const shellPart: Part = {
  name: "Shell",
  async edits(ctx) {
    const edits: Edit[] = [
      { kind: "file", path: initPath(ctx, "bash"), content: shInit },
      { kind: "file", path: initPath(ctx, "fish"), content: fishInit },
    ];
    for (const shell of SHELLS) {
      const paths = await startupFiles(ctx, shell);
      const used = paths.filter((path, index) => existsSync(path) || (index === 0 && shell === loginShell(ctx)));
      edits.push(...used.map((path): Edit => ({ kind: "block", path, comment: "hash", body: loader(ctx, shell) })));
    }
    // One start-up file is often a link to another.
    return [...new Map(edits.map((edit) => [followLinks(edit.path), edit])).values()];
  },

  afterInstall(ctx) {
    if (ctx.env.PATH?.split(":").includes(ctx.paths.bin)) return [];
    return SHELLS.includes(loginShell(ctx) as Shell)
      ? ["Open a new terminal, so that the commands are on PATH."]
      : [`Add ${ctx.paths.bin} to your shell's PATH.`];
  },
};

function loginShell(ctx: Context): string {
  return basename(ctx.env.SHELL ?? "");
}

function initPath(ctx: Context, shell: Shell): string {
  return join(ctx.paths.program, "shell", shell === "fish" ? "init.fish" : "init.sh");
}

// $HOME keeps the line right in dotfiles that several machines share. The comment absorbs the CR of a CRLF file.
function loader(ctx: Context, shell: Shell): string {
  const file = `"$HOME/${relative(ctx.paths.home, initPath(ctx, shell))}"`;
  const line = shell === "fish" ? `if test -r ${file}; source ${file}; end` : `if [ -r ${file} ]; then . ${file}; fi`;
  return `${line} # PATH and swap`;
}

export async function allStartupFiles(ctx: Context): Promise<string[]> {
  return (await Promise.all(SHELLS.map((shell) => startupFiles(ctx, shell)))).flat();
}

// The first is made if it is missing and this is the user's shell.
async function startupFiles(ctx: Context, shell: Shell): Promise<string[]> {
  const { home, userConfig } = ctx.paths;
  if (shell === "zsh") return [join(await zshFolder(ctx), ".zshrc")];
  if (shell === "fish") return [join(userConfig, "fish/config.fish")];
  if (ctx.platform !== "darwin") return [join(home, ".bashrc")];
  // Terminals on macOS start a login shell, which reads only the first of these that exists.
  const profiles = [".bash_profile", ".bash_login", ".profile"].map((name) => join(home, name));
  return [profiles.find((path) => existsSync(path)) ?? join(home, ".bash_profile"), join(home, ".bashrc")];
}

// ZDOTDIR is often set in ~/.zshenv without being exported, so only zsh can tell.
async function zshFolder(ctx: Context): Promise<string> {
  const { home } = ctx.paths;
  const zsh = existsSync(join(home, ".zshenv")) ? findProgram(ctx, "zsh") : undefined;
  const asked = zsh && (await run(ctx, [zsh, "-c", 'print -rn -- "\n$ZDOTDIR"'], { timeoutMs: 10 * SECOND }));
  const folder = ctx.env.ZDOTDIR || (asked ? asked.stdout.split("\n").at(-1) : undefined);
  return folder && isAbsolute(folder) ? folder : home;
}

/** The init files load these, and they start no program until Tab is pressed. */
export const completionsPart: Part = {
  name: "Completions",
  edits: ({ paths }) =>
    Object.entries({ sh, fish }).map(([extension, content]) => ({
      kind: "file",
      path: join(paths.program, "shell", `completions.${extension}`),
      content,
    })),
};
