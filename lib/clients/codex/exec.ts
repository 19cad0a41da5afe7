// The flags of `codex exec` in Codex 0.177.4.

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as v from "valibot";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { isJsonObject, parseJson } from "../../core/json.ts";
import { findProgram, run } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import { codexEnvironment, requireCodex } from "./client.ts";
import type { CodexHome } from "./homes.ts";

/** What commands may touch. The most specific path wins, and `:root` and `:minimal` are the disk and the system's files. */
export type CodexSandbox = {
  paths: Record<string, "read" | "write" | "deny">;
  hosts: string[];
  barredHosts?: string[];
};

// All of these act outside the sandbox.
const FEATURES_OFF = [
  "hooks",
  "apps",
  "plugins",
  "browser_use",
  "computer_use",
  "image_generation",
  "skill_mcp_dependency_install",
];
// They all go in one argument, of which Linux allows 128 KiB.
const MOST_SKILLS_OFF = 1000;

/** Flags that outrank the user's config.toml. A table is merged with the user's own. */
export function configFlags(settings: Record<string, unknown>): string[] {
  return Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : ["-c", `${key}=${inlineToml(value)}`],
  );
}

/** Without a sandbox, commands may do whatever the user may. */
export function sandboxFlags(sandbox: CodexSandbox | undefined): string[] {
  if (!sandbox) return configFlags({ default_permissions: ":danger-full-access" });
  const domains = Object.fromEntries([
    ...sandbox.hosts.map((host) => [host, "allow"]),
    ...(sandbox.barredHosts ?? []).map((host) => [host, "deny"]),
  ]);
  // A config file cannot add to a profile whose name it does not know.
  const name = `overkit-${crypto.randomUUID().slice(0, 8)}`;
  return configFlags({
    default_permissions: name,
    [`permissions.${name}`]: { filesystem: sandbox.paths, network: { enabled: sandbox.hosts.length > 0, domains } },
    // Only the proxy enforces the list of hosts.
    "features.network_proxy": true,
  });
}

/** Turns off whatever would run outside the sandbox: hooks, the notifier, plugins and MCP servers. */
export async function withoutExtensions(
  ctx: Context,
  account: CodexHome,
  cwd: string,
  { isUntrusted = false } = {},
): Promise<string[]> {
  const features = configFlags({
    ...Object.fromEntries(FEATURES_OFF.map((name) => [`features.${name}`, false])),
    // Codex then ignores the folder's .codex, whatever the user has answered before.
    projects: isUntrusted ? { [realPath(cwd)]: { trust_level: "untrusted" } } : undefined,
  });
  // No one switch turns all MCP servers off.
  const command = [requireCodex(ctx), "mcp", "list", "--json", ...features];
  const listed = await run(ctx, command, { env: codexEnvironment(ctx, account), cwd, timeoutMs: 30 * SECOND });
  const servers = parseJson(v.array(v.object({ name: v.string() })), listed.stdout);
  if (!servers) {
    throw new KitError("ProcessError", "Codex did not list its MCP servers.", listed.stderr.trim().slice(-1000));
  }
  const off = Object.fromEntries(servers.map(({ name }) => [name, { enabled: false }]));
  return [...features, ...configFlags({ approval_policy: "never", notify: [], mcp_servers: off })];
}

/** Codex starts its own program inside the sandbox, so that has to be readable there, with the tools that come with it. */
export async function programPaths(ctx: Context, env: Environment): Promise<string[]> {
  // `codex` may be npm's script or a version manager's shim. Codex gives commands an `apply_patch` that links to itself.
  const script = ["sh", "-c", 'readlink "$(command -v apply_patch)"'];
  const flags = configFlags({ default_permissions: ":read-only" });
  const command = [requireCodex(ctx), "sandbox", ...flags, "--", ...script];
  const { stdout, stderr } = await run(ctx, command, { env, cwd: "/", timeoutMs: 30 * SECOND });
  const program = stdout.trim();
  if (!isAbsolute(program)) {
    throw new KitError("ProcessError", "Codex cannot start its sandbox here.", stderr.trim().slice(-1000));
  }
  const bundled = ["codex-path", "codex-resources"].map((name) => join(program, "../..", name));
  return [program, ...bundled.filter((path) => existsSync(path))];
}

/**
 * With a bubblewrap from before 0.9, which has no --argv0, Codex starts itself through a link in its home, and a sandbox
 * may hide that. This puts the bubblewrap that comes with Codex first on the PATH then. `programs` is from `programPaths`.
 */
export async function withRecentBubblewrap(ctx: Context, env: Environment, programs: string[]): Promise<Environment> {
  const system = findProgram(ctx, "bwrap");
  const bundled = programs.find((path) => existsSync(join(path, "bwrap")));
  if (!system || !bundled) return env;
  const { stdout } = await run(ctx, [system, "--help"], { timeoutMs: 30 * SECOND });
  return stdout.includes("--argv0") ? env : { ...env, PATH: `${bundled}:${env.PATH}` };
}

/** Codex loads the skill of any `$name` in a prompt, and in a diff that is a variable. */
export function withoutSkillsIn(text: string): string[] {
  const names = [...new Set(text.match(/(?<=\$)[a-z][\w-]{0,63}/g))].slice(0, MOST_SKILLS_OFF);
  return names.length > 0 ? configFlags({ "skills.config": names.map((name) => ({ name, enabled: false })) }) : [];
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(", ")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)} = ${inlineToml(inner)}`);
  return `{ ${entries.join(", ")} }`;
}
