// What a confined job may reach, in terms that every client's sandbox can enforce.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { readRoster } from "../../accounts/logins/roster.ts";
import type { Context, Environment } from "../../core/context.ts";
import { realPath } from "../../core/files.ts";
import { findProgram, run } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";

/** Every path is absolute. */
export type Confinement = {
  /** False on a machine with no sandbox. No path or host is enforced then, so only `tools` can allow a command. */
  isSandboxed: boolean;
  /** The only folders that it may write to. */
  writable: string[];
  /** Exceptions within `writable`. */
  readOnly: string[];
  unreadable: string[];
  /** Exceptions within `unreadable`. What is writable is listed here too. */
  readable: string[];
  /** The only hosts that its commands may reach: "example.com" or "*.example.com". */
  hosts: string[];
  /** The variables that it inherits besides the harmless ones. */
  variables: string[];
  /** The variables that are set for it. */
  env: Environment;
  /** The user's own checkout. Its deny rules and MCP servers count, because the job can change those of its copy. */
  project: string;
  /** A folder for the driver's own files, which the job cannot reach. */
  privateFolder: string;
  /** The permission rules and MCP servers that the user has opted in to. */
  tools: string[];
  mcpServers: string[];
};

export const PACKAGE_REGISTRIES = [
  ...["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"],
  ...["pypi.org", "files.pythonhosted.org", "crates.io", "index.crates.io", "static.crates.io"],
  ...["proxy.golang.org", "sum.golang.org", "rubygems.org", "index.rubygems.org", "api.nuget.org"],
  ...["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "repo.hex.pm", "repo.packagist.org", "pub.dev"],
];

// A secret can have any name, so this lists the variables that a job inherits, not those that it does not.
const HARMLESS = new RegExp(
  `^(${[
    "HOME|USER|LOGNAME|SHELL|PATH|TERM|TZ|TMPDIR|LANG|LANGUAGE|LC_\\w+|XDG_\\w+_(HOME|DIR)",
    "(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_CONFIG_NOSYSTEM",
    "(JAVA|RUSTUP|VOLTA|PNPM|ANDROID)_HOME|(PYENV|RBENV|DOTNET|GO|SDK)_?ROOT|(NVM|DEVELOPER|ASDF_DATA|MISE_DATA)_DIR",
  ].join("|")})$`,
  "i",
);

/** Where version managers and installers keep programs in the home folder. None of these holds a login. */
const TOOLCHAINS = [
  ...[".nvm", ".volta", ".fnm", ".bun/bin", ".bun/install/global", ".deno/bin", ".npm-global", "Library/pnpm"],
  ...[".pyenv", ".rbenv", ".rvm", ".asdf", ".sdkman/candidates", ".rustup", ".cargo/bin", "go/bin", ".nix-profile"],
  ...[
    "miniconda3",
    "miniforge3",
    "anaconda3",
    ".local/lib",
    ".local/pipx",
    ".tool-versions",
    ".config/mise/config.toml",
  ],
  ...["claude", "fnm", "mise", "pipx", "pnpm", "uv/python", "uv/tools"].map((name) => `.local/share/${name}`),
];

/** Where people keep files outside a home folder. Under WSL, /mnt has the Windows home. */
const DATA_FOLDERS = ["/mnt", "/media", "/run/media", "/Volumes", "/srv", "/run/secrets"];
/** Programs need these, so they stay readable even if a checkout lies directly in one. */
const SYSTEM_FOLDER = /^(\/private)?\/((var\/)?tmp|opt|etc|var(\/lib)?|usr(\/.*)?)?$/;

const SANDBOX_PACKAGES = "sudo apt install bubblewrap socat (or the same with dnf or pacman)";

/** Why this machine cannot confine a job, and what to do about it. macOS has its sandbox built in. */
export async function sandboxProblem(ctx: Context): Promise<{ problem: string; fix: string } | undefined> {
  if (process.platform === "darwin") return undefined;
  const bwrap = findProgram(ctx, "bwrap");
  if (!bwrap || !findProgram(ctx, "socat"))
    return { problem: "The sandbox needs bubblewrap and socat.", fix: `Run: ${SANDBOX_PACKAGES}` };
  const namespaces = ["--unshare-user", "--unshare-net", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc"];
  const { code, stderr } = await run(ctx, [bwrap, ...namespaces, "/bin/sh", "-c", ":"], { timeoutMs: MINUTE });
  if (code === 0) return undefined;
  const fix = "Allow it to make user namespaces: https://code.claude.com/docs/en/sandboxing";
  return { problem: `bubblewrap cannot start a sandbox here (${oneLine(stderr).trim()}).`, fix };
}

/** The environment of a confined job's commands. */
export function confinedEnvironment(inherited: Environment, { variables, env }: Confinement): Environment {
  const kept = Object.entries(inherited).filter(([name]) => HARMLESS.test(name) || variables.includes(name));
  return { ...Object.fromEntries(kept), ...env };
}

/** Hides the home folder, the checkout, what lies beside them, other disks, /tmp and every login, apart from the programs there. */
export function privatePaths(
  ctx: Context,
  project: string,
): Pick<Confinement, "unreadable" | "readable"> & { path: string } {
  const { home, data, userConfig } = ctx.paths;
  const homes = readRoster(ctx).accounts.map((account) => account.home);
  const named = [
    home,
    data,
    userConfig,
    project,
    ctx.env.CLAUDE_CONFIG_DIR,
    ctx.paths.place?.claudeFolder,
    ctx.env.CODEX_HOME,
    "/run/user",
    "/tmp",
    // The output of the user's own sessions.
    ctx.env.CLAUDE_CODE_TMPDIR && join(ctx.env.CLAUDE_CODE_TMPDIR, `claude-${process.getuid?.()}`),
    ...homes,
  ];
  const beside = [dirname(project), ...["/home", "/Users"].filter((homes) => isWithin(home, homes))];
  const around = [...beside, ...DATA_FOLDERS].filter((path) => !SYSTEM_FOLDER.test(path));
  const hidden = [
    ...new Set([...named, ...around].flatMap((path) => (path && existsSync(path) ? realPath(path) : []))),
  ];
  const unreadable = hidden.filter((path) => !hidden.some((other) => other !== path && isWithin(path, other)));
  // A relative entry would find the job's own files, and one in the checkout is the user's venv or node_modules.
  const isOwn = (folder: string): boolean => project !== realPath(home) && isWithin(realPath(folder), project);
  const folders = (ctx.env.PATH ?? "").split(":").filter((folder) => isAbsolute(folder) && !isOwn(folder));
  const certificates = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"].flatMap(
    (name) => ctx.env[name] ?? [],
  );
  const readable = [...folders, ...certificates, ...TOOLCHAINS.map((path) => join(home, path)), "/home/linuxbrew"]
    .filter((path) => existsSync(path))
    .map(realPath)
    .filter((path) => unreadable.some((one) => isWithin(path, one)) && !hidden.some((one) => isWithin(one, path)));
  // A link in a hidden folder cannot be followed.
  const path = folders.map((folder) => (isWithin(folder, home) ? realPath(folder) : folder));
  return { unreadable, readable: [...new Set(readable)], path: path.join(":") };
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder.replace(/\/$/, "")}/`);
}
