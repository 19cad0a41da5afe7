// The flags and the JSON output of `codex exec` in Codex 0.177.4.

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as v from "valibot";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { realPath } from "../../core/files.ts";
import { isJsonObject, lenient, maybeText, parseJson } from "../../core/json.ts";
import { run } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import type { RunEvent } from "../claude/headless.ts";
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
  const command = [
    requireCodex(ctx),
    "sandbox",
    ...configFlags({ default_permissions: ":read-only" }),
    "--",
    ...script,
  ];
  const { stdout, stderr } = await run(ctx, command, { env, cwd: "/", timeoutMs: 30 * SECOND });
  const program = stdout.trim();
  if (!isAbsolute(program)) {
    throw new KitError("ProcessError", "Codex cannot start its sandbox here.", stderr.trim().slice(-1000));
  }
  const bundled = ["codex-path", "codex-resources"].map((name) => join(program, "../..", name));
  return [program, ...bundled.filter((path) => existsSync(path))];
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

const Item = v.object({
  id: v.string(),
  status: maybeText,
  aggregated_output: maybeText,
  type: v.string(),
  text: maybeText,
  command: maybeText,
  query: maybeText,
  changes: lenient(v.array(v.object({ path: v.string() }))),
});
const Line = v.object({
  type: v.string(),
  thread_id: maybeText,
  item: lenient(Item),
  error: lenient(v.object({ message: v.string() })),
});

// A failed turn gives its cause only in words.
const LIMIT_REACHED = /usage limit|out of credits|spend cap/i;
const LOGIN_REFUSED = /\b401 Unauthorized|sign in again/i;

/** Reads the output of one process, line by line. */
export class ExecOutput {
  threadId: string | undefined;
  private lastMessage = "";
  private readonly running = new Set<string>();

  /** The events for a command that the sandbox has stopped, unless it is one that has events of its own. */
  refusal(command: string, text: string): RunEvent[] {
    if (this.running.has(command)) return [];
    const id = crypto.randomUUID();
    return [
      { type: "reply", text: "", calls: [{ id, name: "Bash", input: { command } }], isSubagent: false },
      { type: "toolResults", results: [{ id, text, isError: true }] },
    ];
  }

  read(json: string): RunEvent[] {
    const { type, thread_id, item, error } = parseJson(Line, json) ?? {};
    this.threadId ??= thread_id;
    if (type === "turn.started") return [{ type: "started", usesApiKey: false }];
    if (type === "turn.completed") {
      return [{ type: "result", text: this.lastMessage, isError: false, isCap: false, deniedTools: [] }];
    }
    if (type === "turn.failed") {
      const text = redactSecrets(error?.message ?? "");
      return [
        { type: "failure", isLoggedOut: LOGIN_REFUSED.test(text) },
        { type: "result", text, isError: true, isCap: LIMIT_REACHED.test(text), deniedTools: [] },
      ];
    }
    if (item?.command) this.running[type === "item.started" ? "add" : "delete"](withoutShell(item.command));
    // A command is reported as it starts, so that the log shows one that never ends.
    if (item?.type === "command_execution" && type === "item.started") return [replyWith(item)];
    if (!item || type !== "item.completed") return [];
    if (item.type === "command_execution") {
      const { id, aggregated_output: text = "", status } = item;
      return [{ type: "toolResults", results: [{ id, text, isError: status !== "completed" }] }];
    }
    if (item.type === "agent_message") {
      this.lastMessage = item.text?.trim() ?? "";
      return [{ type: "reply", text: this.lastMessage, calls: [], isSubagent: false }];
    }
    return callsOf(item).length > 0 ? [replyWith(item)] : [];
  }
}

function replyWith(item: v.InferOutput<typeof Item>): RunEvent {
  return { type: "reply", text: "", calls: callsOf(item).map((call) => ({ ...call, id: item.id })), isSubagent: false };
}

// Logs and reports know tools by Claude Code's names.
function callsOf({
  type,
  command,
  query,
  changes = [],
}: v.InferOutput<typeof Item>): { name: string; input: object }[] {
  if (command !== undefined) return [{ name: "Bash", input: { command: withoutShell(command) } }];
  if (type === "web_search") return [{ name: "WebSearch", input: { query } }];
  return changes.map(({ path }) => ({ name: "Edit", input: { file_path: path } }));
}

// Codex reports `/bin/bash -lc <the command as one quoted word>`.
function withoutShell(line: string): string {
  const word = /^\S+ -l?c (.*)$/s.exec(line)?.[1];
  const unquote = (_: string, single?: string, double?: string): string =>
    single ?? double?.replace(/\\([$`"\\])/g, "$1") ?? "";
  return word?.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)"/gs, unquote) ?? line;
}
