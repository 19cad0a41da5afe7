// A confinement as flags and settings of Claude Code 2.1.358.

import { join } from "node:path";
import { globalConfigPath, type Profile } from "../../clients/claude/profile.ts";
import {
  projectSettingsPaths,
  readSettings,
  readSettingsText,
  readUserSettings,
} from "../../clients/claude/user-settings.ts";
import type { Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { writeAtomic } from "../../core/files.ts";
import { isJsonObject, type JsonObject, parseJsonObject } from "../../core/json.ts";
import { type Confinement, confinedEnvironment } from "./confinement.ts";

// Every other tool reaches the web, other sessions or the user's account, and runs outside the sandbox.
const TOOLS = ["Bash", "Read", "Edit", "Write", "NotebookEdit", "Glob", "Grep", "Agent", "TodoWrite", "TaskStop"];
const CLIENT_VARIABLE =
  /^(CLAUDE_|ANTHROPIC_|DISABLE_|DO_NOT_TRACK$|OTEL_|MAX_|MCP_|BASH_\w+_(MS|LENGTH)$|API_TIMEOUT|OVERKIT_)/;

// This runs ahead of each command. An organization's settings outrank ours, and can exempt commands from the sandbox.
const GUARD = `[ -n "$SANDBOX_RUNTIME" ] || { echo "It was blocked, because it would run outside the sandbox." >&2; exit 126; }\n`;

type SandboxLaunch = { program: string; cwd: string; inherited: Environment; scratch: string; instructions: string };

/** Loads none of the user's or the project's settings, whose allow rules and hooks would act outside the sandbox. */
export function confinedOptions(
  confinement: Confinement,
  profile: Profile,
  { cwd, inherited, scratch, program, instructions }: SandboxLaunch,
): { flags: string[]; env: Environment } {
  const { isSandboxed, writable, readOnly, tools, mcpServers, project, privateFolder } = confinement;
  const user = readUserSettings(profile);
  const files = [user, ...projectSettingsPaths(project).map(readSettings)];
  const { CLAUDE_CONFIG_DIR, ...userVariables } = user.env ?? {};
  const offered = { ...inherited, ...userVariables };
  const forCommands = confinedEnvironment(offered, confinement);
  const forClient = Object.entries(offered).filter(([name]) => CLIENT_VARIABLE.test(name) && !(name in forCommands));
  const listed = (pick: (file: typeof user) => string[] | undefined): string[] =>
    files.flatMap((one) => pick(one) ?? []);
  const sandbox = {
    enabled: true,
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
    filesystem: {
      allowWrite: writable,
      denyWrite: readOnly,
      denyRead: [...confinement.unreadable, ...listed((file) => file.sandbox?.filesystem?.denyRead)],
      // The client is also the `grep` and `find` of its commands.
      allowRead: [...confinement.readable, program, scratch],
    },
    network: {
      allowedDomains: confinement.hosts,
      deniedDomains: listed((file) => file.sandbox?.network?.deniedDomains),
      strictAllowlist: true,
    },
    credentials: { envVars: forClient.map(([name]) => ({ name, mode: "deny" })) },
  };
  const permissions = {
    allow: [...(isSandboxed ? ["Bash"] : []), ...tools, ...mcpServers.map((name) => `mcp__${name}`)],
    deny: [
      ...listed((file) => file.permissions?.deny),
      // For such a subagent the client would run git, or a session in the cloud, outside the sandbox.
      "Agent(isolation:*)",
      // Claude Code's own file tools run outside the sandbox.
      ...readOnly.filter((path) => path.startsWith(`${cwd}/`)).map((path) => `Edit(.${path.slice(cwd.length)}/**)`),
    ],
    // Trusting the repository answers a question about a whole tool, but not one about a particular use of it.
    ask: listed((file) => file.permissions?.ask).filter((rule) => rule.includes("(")),
  };
  // A server's entry may hold a key, so it is kept off the command line.
  const servers = join(privateFolder, "mcp.json");
  writeAtomic(servers, JSON.stringify({ mcpServers: findServers(profile, project, mcpServers) }), { mode: 0o600 });
  const prompt = join(privateFolder, "instructions.md");
  writeAtomic(prompt, instructions, { mode: 0o600 });
  const flags = [
    ...(instructions ? [`--append-system-prompt-file=${prompt}`] : []),
    ...["--setting-sources=", "--strict-mcp-config", `--mcp-config=${servers}`, "--disable-slash-commands"],
    `--tools=${[...new Set([...TOOLS, ...tools.map((rule) => rule.replace(/\(.*/s, ""))])].join(",")}`,
    // A rule about a path binds the sandbox only if it is in the settings.
    `--settings=${JSON.stringify({ permissions: { allow: permissions.allow, deny: permissions.deny.map(anchored) }, ...(isSandboxed && { sandbox }) })}`,
    // As flags, a rule's leading slash counts from the job's folder, as it does from the project's in its own settings.
    ...[...permissions.deny, ...permissions.ask].map((rule) => `--disallowedTools=${rule}`),
  ];
  // Otherwise the client runs `git status` outside the sandbox, which obeys the config of any repository nested in the job's.
  const own = { CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: "1", CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1" };
  const guard = join(privateFolder, "guard.sh");
  writeAtomic(guard, `${isSandboxed ? GUARD : ""}unset GIT_DIR\n`);
  // With a long path here, commands would get the temporary folder that the user's own sessions share.
  // The client makes the sockets of its proxy in TMPDIR, and commands have to see them.
  const places = { TMPDIR: scratch, CLAUDE_CODE_TMPDIR: scratch, CLAUDE_ENV_FILE: guard };
  return { flags, env: { ...Object.fromEntries(forClient), ...forCommands, ...own, ...places } };
}

// In settings that come from a flag, a leading slash has no project to count from.
function anchored(rule: string): string {
  return rule.replace(/^(Read|Edit)\(\/(?!\/)/, "$1(./");
}

// A server can be set for the project in private, for the project in the repository, or for the user, in that order.
function findServers(profile: Profile, project: string, names: string[]): JsonObject {
  if (names.length === 0) return {};
  const global = parseJsonObject(readSettingsText(globalConfigPath(profile)));
  const local = isJsonObject(global?.projects) ? global.projects[project] : undefined;
  const lists = [local, parseJsonObject(readSettingsText(join(project, ".mcp.json"))), global].flatMap((scope) =>
    isJsonObject(scope) && isJsonObject(scope.mcpServers) ? [scope.mcpServers] : [],
  );
  const find = (name: string): [string, unknown] => {
    const server = lists.find((list) => Object.hasOwn(list, name))?.[name];
    if (server) return [name, server];
    throw new KitError("ConfigError", `Claude Code has no MCP server "${name}" for ${project}.`);
  };
  return Object.fromEntries(names.map(find));
}
