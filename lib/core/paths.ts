import { isAbsolute, join, resolve } from "node:path";
import type { Environment } from "./context.ts";

export type Paths = {
  home: string;
  /** The folder on PATH where the executables are installed. Another program may hold one of their names there. */
  bin: string;
  /** The folder of the installed program: every executable, the shell files and the record of the install. */
  program: string;
  /** The private folder for data: homes, databases, packages. */
  data: string;
  /** The user's XDG config folder, which other programs share. */
  userConfig: string;
  settings: string;
  /** What the data folder has recorded of its surroundings. */
  place?: Place;
};

export type Place = {
  home: string;
  data: string;
  /** The user's name, under which keychain items are filed. */
  user?: string;
  /** The user's own CLAUDE_CONFIG_DIR, exactly as they export it, if it takes the place of ~/.claude. */
  claudeFolder?: string;
};

/** Where install found the data and settings. Hooks and schedulers may not see the variables that chose them. */
export type Locations = Partial<Pick<Paths, "data" | "settings">>;

export const PROGRAM_FOLDER = ".local/lib/overkit";

export function resolvePaths(home: string, env: Environment, recorded: Locations = {}): Paths {
  const userConfig = xdg(env.XDG_CONFIG_HOME) ?? join(home, ".config");
  const userData = xdg(env.XDG_DATA_HOME) ?? join(home, ".local/share");
  return {
    home,
    bin: join(home, ".local/bin"),
    program: join(home, PROGRAM_FOLDER),
    // A relative OVERKIT_HOME counts from the home folder, or each project would get its own data folder.
    data: env.OVERKIT_HOME ? expandPath(env.OVERKIT_HOME, home, home) : (recorded.data ?? join(userData, "overkit")),
    userConfig,
    settings: recorded.settings ?? join(userConfig, "overkit/config.toml"),
  };
}

export function locationsPath(home: string): string {
  return join(home, PROGRAM_FOLDER, "locations.json");
}

/** The path to write into a hook, a scheduler entry or anything else that outlives this process. */
export function installedExecutable(paths: Paths, name: Executable): string {
  return join(paths.program, "bin", name);
}

/** The same as one shell word with no user's name in it, for a file that a dotfile manager may take to other machines. */
export function portableExecutable(name: Executable): string {
  return `"$HOME/${PROGRAM_FOLDER}/bin/${name}"`;
}

/** The absolute form of a path that a person typed, where no shell may have expanded `~`. */
export function expandPath(path: string, home: string, cwd: string): string {
  return resolve(
    cwd,
    path.replace(/^~(?=\/|$)/, () => home),
  );
}

/** A path as people write it, with `~` for the home folder. */
export function abbreviatePath(path: string, home: string): string {
  return path === home || path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

// The XDG specification says to ignore a relative value.
function xdg(value: string | undefined): string | undefined {
  return value && isAbsolute(value) ? value : undefined;
}

/** The scripts in bin/. */
export const EXECUTABLES = [
  "ccherd",
  "codex-swap",
  "cswap",
  "ctx-watch",
  "fleet",
  "overkit",
  "overnight",
  "statusline",
  "swap-guard",
] as const;

export type Executable = (typeof EXECUTABLES)[number];
