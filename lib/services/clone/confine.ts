// What a job in a clone may reach: the same for every repository, plus what its profile opts in to.

import { dirname, join } from "node:path";
import * as v from "valibot";
import { CLIENTS } from "../../accounts/logins/account.ts";
import type { Context } from "../../core/context.ts";
import { realPath } from "../../core/files.ts";
import { type Confinement, isWithin, PACKAGE_REGISTRIES, privatePaths, sandboxProblem } from "../runner/confinement.ts";
import type { Clone } from "./workspace.ts";

const list = v.optional(v.array(v.string()));

/** How jobs in one repository are set up and checked, and what they may reach beyond the usual. */
export const RepoProfileSchema = v.strictObject({
  setup: v.optional(v.string()),
  check: v.optional(v.string()),
  /** Files and folders of the checkout that git ignores and the job needs. */
  copy: list,
  hosts: list,
  readable: list,
  variables: list,
  tools: list,
  mcpServers: list,
  /** The defaults of `overnight add --client` and `--review`. */
  client: v.optional(v.picklist([...CLIENTS, "any"])),
  review: v.optional(v.boolean()),
});
export type RepoProfile = v.InferOutput<typeof RepoProfileSchema> & { isUnconfined?: boolean };

// These are read-only, because the user's own git and Claude Code would obey them outside any sandbox.
const GUARDED = [".git/hooks", ".git/config", ".claude/settings.json", ".claude/settings.local.json"];

// Package managers cache in the home folder, which the job cannot write to.
const CACHES = [
  ...["XDG_CACHE_HOME", "npm_config_cache", "npm_config_store_dir", "COREPACK_HOME"],
  ...["YARN_CACHE_FOLDER", "YARN_GLOBAL_FOLDER", "BUN_INSTALL_CACHE_DIR", "DENO_DIR", "PIP_CACHE_DIR", "UV_CACHE_DIR"],
  ...["POETRY_CACHE_DIR", "CARGO_HOME", "GOPATH", "GOCACHE", "GRADLE_USER_HOME", "BUNDLE_PATH", "NUGET_PACKAGES"],
];

export async function confine(
  ctx: Context,
  clone: Clone,
  profile: RepoProfile,
  { sideFolder, hooks }: { sideFolder: string; hooks?: string },
): Promise<Confinement> {
  const [folder, side] = [realPath(clone.worktree), realPath(sideFolder)];
  const scratch = join(side, "tmp");
  const { unreadable, readable, path } = privatePaths(ctx, clone.repo);
  const others = dirname(folder);
  const caches = CACHES.map((name) => [name, join(scratch, name.toLowerCase())]);
  const guarded = [...GUARDED, ...(hooks ? [hooks] : [])].map((name) => join(folder, name));
  return {
    isSandboxed: !(await sandboxProblem(ctx)),
    writable: [folder, scratch],
    readOnly: clone.isReadOnly ? [folder] : guarded,
    unreadable: [...unreadable, ...(unreadable.some((one) => isWithin(others, one)) ? [] : [others])],
    readable: [...readable, ...(profile.readable ?? []), folder, scratch, join(side, "ignored")],
    hosts: [...PACKAGE_REGISTRIES, ...(profile.hosts ?? [])],
    variables: profile.variables ?? [],
    env: {
      ...Object.fromEntries(caches),
      PATH: path,
      CLAUDE_CODE_TMPDIR: scratch,
      GIT_CONFIG_GLOBAL: "/dev/null",
      POETRY_VIRTUALENVS_IN_PROJECT: "true",
    },
    project: clone.repo,
    privateFolder: side,
    tools: profile.tools ?? [],
    mcpServers: profile.mcpServers ?? [],
  };
}
