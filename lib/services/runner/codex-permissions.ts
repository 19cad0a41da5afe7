// A job's permissions as a Codex sandbox. Where Codex cannot express a rule, the job gets less access, never more.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Access, accessOf, PROTECTED_NAMES } from "../../clients/claude/permissions.ts";
import {
  type CodexSandbox,
  configFlags,
  programPaths,
  sandboxFlags,
  withRecentBubblewrap,
} from "../../clients/codex/exec.ts";
import { barCommands, sharedTemporaryFolder } from "../../clients/codex/sandbox.ts";
import type { Context, Environment } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { listFolder, readText, realPath } from "../../core/files.ts";
import { joined } from "../../core/text.ts";
import { type Confinement, confinedEnvironment, isWithin } from "./confinement.ts";
import type { Job } from "./job.ts";

type SandboxPaths = CodexSandbox["paths"];

const GLOB = /[*?[]/;
/** The folders of Codex's `:minimal` that a home or a checkout may lie in. */
const MINIMAL = ["/usr", "/etc"];
// Codex mounts its own /dev and /proc. Temporary files come and go, and a command fails if a listed one vanishes as it starts.
const NOT_LISTED = ["/dev", "/proc", "/var/tmp"];

type Permissions = { flags: string[]; env: Environment; paths: SandboxPaths };

// A login shell would load the secrets that the user's profile exports.
const PLAIN_SHELL = { allow_login_shell: false, "features.shell_snapshot": false };

/** `env` is the environment that Codex would have without any limits. `scratch` is a folder that lasts as long as Codex runs. */
export async function permissionsOf(ctx: Context, job: Job, env: Environment, scratch: string): Promise<Permissions> {
  const access = accessOf(ctx, job.permissionMode, job.flags ?? [], realPath(job.cwd), job.confinement?.project);
  const { barredCommands, isUnlimited } = access;
  const barred = barredCommands.length > 0 && `The user has forbidden these commands: ${barredCommands.join(", ")}`;
  const maySearch = access.mayUseWeb && (job.isWebOnly || job.permissionMode === "bypassPermissions");
  const settings = configFlags({
    developer_instructions: joined("\n\n", [job.instructions, barred]) || undefined,
    web_search: maySearch ? "live" : "disabled",
    "features.shell_tool": job.isWebOnly ? false : undefined,
  });
  const barring = barCommands(barredCommands, realPath(scratch));
  if (job.confinement) {
    const readable = [...job.confinement.readable, realPath(scratch)];
    const confined = await confine(ctx, { ...job.confinement, readable }, access, {
      cwd: realPath(job.cwd),
      env,
      barring,
    });
    return { ...confined, flags: [...settings, ...confined.flags] };
  }
  if (isUnlimited) return { flags: [...settings, ...sandboxFlags(undefined)], env, paths: {} };
  const temporary = sharedTemporaryFolder(ctx, realPath(job.cwd));
  const paths: SandboxPaths = {
    ...systemPaths(await programPaths(ctx, env)),
    [temporary]: "write",
    [realPath(scratch)]: "read",
    ...(!job.isWebOnly && pathsFor({ ...job, cwd: realPath(job.cwd) }, access)),
  };
  const shell = {
    ...PLAIN_SHELL,
    shell_environment_policy: { inherit: "core", set: { TMPDIR: temporary, ...barring } },
  };
  return { flags: [...settings, ...sandboxFlags({ paths, hosts: [] }), ...configFlags(shell)], env, paths };
}

async function confine(
  ctx: Context,
  confinement: Confinement,
  access: Access,
  { cwd, env, barring }: { cwd: string; env: Environment; barring: Environment },
): Promise<Permissions> {
  const { unreadable, readable, writable, readOnly } = confinement;
  const open = [...readable, ...writable];
  // The user's rules add nothing inside a folder that is hidden already.
  const isVisible = (path: string): boolean =>
    open.some((one) => isWithin(path, one)) || !unreadable.some((one) => isWithin(path, one));
  const programs = await programPaths(ctx, env);
  const paths: SandboxPaths = {
    ...diskWithout(unreadable, [...readable, ...programs], confinement.env.PATH),
    ...systemPaths(programs),
    ...marked(readable, "read"),
    ...marked(writable, "write"),
    // Codex keeps all of .git read-only by itself. A job does not work if a path that is missing is listed.
    ...marked(
      readOnly.filter((path) => existsSync(path) && !isWithin(path, join(cwd, ".git"))),
      "read",
    ),
    ...(!access.mayEdit && { [cwd]: "read" }),
    ...keptPaths(access.unwritable.filter((path) => isWithin(path, cwd))),
    ...marked(access.unreadable.filter(isVisible), "deny"),
  };
  // Codex's rules have no ports, so a host that is allowed on one port only is left out.
  const hosts = confinement.hosts.filter((host) => !host.includes(":"));
  const set = { TMPDIR: writable.find((folder) => folder !== cwd) ?? cwd, ...barring };
  const names = Object.keys({ ...confinedEnvironment(env, confinement), ...set });
  const settings = configFlags({
    ...PLAIN_SHELL,
    shell_environment_policy: { inherit: "all", ignore_default_excludes: true, include_only: names, set },
    // The job could make its AGENTS.md a link to a key. It is told to read that file itself.
    project_doc_max_bytes: 0,
  });
  return {
    flags: [...sandboxFlags({ paths, hosts, barredHosts: access.barredHosts }), ...settings],
    // Codex runs git outside the sandbox, where it would obey the config of a repository that the job has planted.
    env: await withRecentBubblewrap(ctx, { ...env, ...confinement.env, GIT_DIR: "/dev/null" }, programs),
    paths,
  };
}

// On Linux, Codex opens nothing for reading inside a denied folder. So a hidden folder that holds something readable is
// not denied but left out: the sandbox starts empty, and gets what lies beside that folder.
function diskWithout(hidden: string[], readable: string[], searchPath = ""): SandboxPaths {
  const isCovered = (path: string): boolean =>
    [...MINIMAL, ...readable].some((one) => one !== path && isWithin(path, one));
  const leftOut = hidden.filter((path) => !isCovered(path) && readable.some((one) => isWithin(one, path)));
  if (process.platform !== "linux" || leftOut.length === 0) return { ":root": "read", ...marked(hidden, "deny") };
  const denied = hidden.filter((path) => !leftOut.includes(path));
  const visible = (path: string): string[] => {
    // A link would show its target under a second name, where no denial applies.
    const isLink = unlessItFails(() => realPath(path)) !== path;
    if (isLink || GLOB.test(path) || hidden.some((one) => isWithin(path, one))) return [];
    if (!leftOut.some((one) => isWithin(one, path))) return [path];
    const entries = (unlessItFails(() => listFolder(path)) ?? []).map((name) => join(path, name));
    return entries.filter((entry) => !NOT_LISTED.includes(entry)).flatMap(visible);
  };
  // Of /var/tmp, a job gets only the folders that are on its PATH.
  const folders = searchPath.split(":").filter((folder) => isWithin(folder, "/var/tmp"));
  return { ...marked(["/", ...folders].flatMap(visible), "read"), ...marked(denied, "deny") };
}

function marked(paths: string[], access: SandboxPaths[string]): SandboxPaths {
  return Object.fromEntries(paths.map((path) => [path, access]));
}

// Only `deny` takes a glob.
function keptPaths(paths: string[]): SandboxPaths {
  return Object.fromEntries(paths.map((path) => [path, GLOB.test(path) ? "deny" : "read"]));
}

// Claude Code reads outside its folder only after asking, unless permissions are bypassed.
function pathsFor({ cwd, permissionMode, readsAnywhere }: Job, access: Access): SandboxPaths {
  const { mayEdit, unreadable, unwritable } = access;
  const isAnywhere = readsAnywhere || permissionMode === "bypassPermissions";
  // A rule that lets Codex read a path would open one that is outside the folder.
  const kept = mayEdit
    ? [...[...PROTECTED_NAMES, ...submoduleLinks(cwd)].map((name) => join(cwd, name)), ...unwritable]
    : [];
  const isFolderKept = kept.some((path) => isWithin(cwd, path));
  const inside = kept.filter((path) => path.startsWith(`${cwd}/`));
  const isFolderHidden = unreadable.some((path) => isWithin(cwd, path));
  return {
    ...(isAnywhere && { ":root": "read" }),
    ...(!isFolderHidden && { [cwd]: mayEdit && !isFolderKept ? "write" : "read" }),
    ...(!isFolderHidden && keptPaths(inside)),
    ...marked(unreadable, "deny"),
  };
}

// A submodule's .git is a file that names its repository, and so the config that the user's own git obeys.
function submoduleLinks(cwd: string): string[] {
  const paths = (readText(join(cwd, ".gitmodules")) ?? "").matchAll(/^\s*path\s*=\s*(.+?)\s*$/gm);
  return [...paths].map(([, path]) => `${path}/.git`).filter((link) => existsSync(join(cwd, link)));
}

function systemPaths(programs: string[]): SandboxPaths {
  return marked([":minimal", ...programs], "read");
}
