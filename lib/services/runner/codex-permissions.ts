// A job's permissions as a Codex sandbox. Where Codex cannot draw the same line, it gets the narrower side.

import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Access, accessOf, PROTECTED_NAMES } from "../../clients/claude/access.ts";
import { requireCodex } from "../../clients/codex/client.ts";
import { type CodexSandbox, configFlags, sandboxFlags } from "../../clients/codex/exec.ts";
import { sharedTemporaryFolder } from "../../clients/codex/placeholders.ts";
import type { Context, Environment } from "../../core/context.ts";
import { joined } from "../../core/layout.ts";
import type { Job } from "./job.ts";

type Paths = CodexSandbox["paths"];

const GLOB = /[*?[]/;

type Permissions = { flags: string[]; env: Environment; paths: Paths };

// A login shell would load the secrets that the user's profile exports.
const PLAIN_SHELL = { allow_login_shell: false, "features.shell_snapshot": false };

/** `env` is the environment that Codex would have without any limits. */
export function permissionsOf(ctx: Context, job: Job, env: Environment): Permissions {
  const access = accessOf(ctx, job.permissionMode, job.flags ?? [], job.cwd);
  const { barredCommands, isUnlimited } = access;
  const barred = barredCommands.length > 0 && `The user has forbidden these commands: ${barredCommands.join(", ")}`;
  const maySearch = access.mayUseWeb && (job.isWebOnly || job.permissionMode === "bypassPermissions");
  const settings = configFlags({
    developer_instructions: joined("\n\n", [job.instructions, barred]) || undefined,
    web_search: maySearch ? "live" : "disabled",
    "features.shell_tool": job.isWebOnly ? false : undefined,
  });
  if (isUnlimited) return { flags: [...settings, ...sandboxFlags(undefined)], env, paths: {} };
  const temporary = sharedTemporaryFolder(ctx, job.cwd);
  const paths: Paths = { ...systemPaths(ctx), [temporary]: "write", ...(!job.isWebOnly && pathsFor(job, access)) };
  const shell = { ...PLAIN_SHELL, shell_environment_policy: { inherit: "core", set: { TMPDIR: temporary } } };
  return { flags: [...settings, ...sandboxFlags({ paths, hosts: [] }), ...configFlags(shell)], env, paths };
}

// Claude Code reads outside its folder only after asking, unless permissions are bypassed.
function pathsFor({ cwd, permissionMode, readsAnywhere }: Job, access: Access): Paths {
  const { mayEdit, unreadable, unwritable } = access;
  const isAnywhere = readsAnywhere || permissionMode === "bypassPermissions";
  // A rule that lets Codex read a path would open one that is outside the folder, and only `deny` takes a glob.
  const kept = mayEdit ? [...PROTECTED_NAMES.map((name) => join(cwd, name)), ...unwritable] : [];
  const isFolderKept = kept.some((path) => `${cwd}/`.startsWith(`${path}/`));
  const inside = kept.filter((path) => path.startsWith(`${cwd}/`));
  const isFolderHidden = unreadable.some((path) => `${cwd}/`.startsWith(`${path}/`));
  return {
    ...(isAnywhere && { ":root": "read" }),
    ...(!isFolderHidden && { [cwd]: mayEdit && !isFolderKept ? "write" : "read" }),
    ...(!isFolderHidden && Object.fromEntries(inside.map((path) => [path, GLOB.test(path) ? "deny" : "read"]))),
    ...Object.fromEntries(unreadable.map((path) => [path, "deny"])),
  };
}

// Codex starts its own program inside the sandbox. From npm, that is in a package beside the launcher's.
function systemPaths(ctx: Context): Paths {
  const program = realpathSync(requireCodex(ctx));
  const packages = /^.*\/@openai(?=\/codex)/.exec(program)?.[0];
  return { ":minimal": "read", [packages && existsSync(packages) ? packages : dirname(program)]: "read" };
}
