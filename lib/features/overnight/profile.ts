// Each repository's profile, kept in ~/.overnight/profiles.json, where no job and no checkout can change it.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, realPath, writeAtomic } from "../../core/files.ts";
import { formatJson, lenient, parseJson, parseJsonObject } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";
import { oneLine } from "../../core/text.ts";
import { type RepoProfile, RepoProfileSchema } from "../../services/clone/confine.ts";
import { isWithin, PACKAGE_REGISTRIES } from "../../services/runner/confinement.ts";
import type { JobCheckout } from "./job.ts";
import { nightPath } from "./settings.ts";
import { trustedRepos } from "./trust.ts";

const Profiles = v.record(v.string(), RepoProfileSchema);
const Manifest = v.object({ scripts: lenient(v.record(v.string(), v.unknown())) });

const NODE_INSTALLS = {
  "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
  "yarn.lock": "yarn install --frozen-lockfile",
  "bun.lock": "bun install --frozen-lockfile",
  "bun.lockb": "bun install --frozen-lockfile",
  "package-lock.json": "npm ci",
};

/** What a job in this checkout gets. A read-only job is confined even where the user has lifted every check. */
export function readProfile(ctx: Context, { repo, isReadOnly }: Pick<JobCheckout, "repo" | "isReadOnly">): RepoProfile {
  return { ...storedProfiles(ctx)[repo], isUnconfined: !isReadOnly && trustedRepos(ctx).get(repo) === "bypass" };
}

export function storedProfiles(ctx: Context): Record<string, RepoProfile> {
  const path = nightPath(ctx, "profiles.json");
  const text = readText(path)?.trim() || "{}";
  const { success, output, issues } = v.safeParse(Profiles, parseJsonObject(text));
  if (success) return output;
  const place = v.getDotPath(issues[0]);
  const message = place ? `${path} has a wrong key or value at ${oneLine(place)}.` : `${path} is not plain JSON.`;
  throw new KitError("ConfigError", message, "Correct it, or delete it and run overnight trust again.");
}

export function writeProfile(ctx: Context, repo: string, profile: RepoProfile | undefined): void {
  writeAtomic(nightPath(ctx, "profiles.json"), `${formatJson({ ...storedProfiles(ctx), [repo]: profile })}\n`);
}

/** Checks what the user typed, and spells each value as it is stored. A relative path counts from the current folder. */
export function checkedProfile(ctx: Context, repo: string, typed: RepoProfile): RepoProfile {
  const refuse = (message: string): never => {
    throw new KitError("UsageError", oneLine(message));
  };
  const matching = (pattern: RegExp, wanted: string) => (value: string) =>
    pattern.test(value) ? value : refuse(`${wanted}, not "${value}".`);
  const copy = (name: string): string => {
    const path = expandPath(name, ctx.paths.home, isWithin(realPath(ctx.cwd), repo) ? realPath(ctx.cwd) : repo);
    if (path === repo || !isWithin(path, repo) || isWithin(path, join(repo, ".git")))
      refuse(`--copy takes a file or folder inside ${repo}, not "${name}".`);
    return existsSync(path) ? relative(repo, path) : refuse(`There is no ${path} to copy.`);
  };
  const readable = (name: string): string => {
    const path = realPath(expandPath(name, ctx.paths.home, ctx.cwd));
    if (!existsSync(path)) refuse(`There is no ${path}.`);
    const holdsLogins = [ctx.paths.home, ctx.paths.data].some((folder) => isWithin(realPath(folder), path));
    return holdsLogins ? refuse(`${path} holds your logins. Name a folder inside it.`) : path;
  };
  const host = matching(
    /^(\*\.[\w-]+\.)?[\w-]+(\.[\w-]+)*(:\d+)?$/,
    "--allow-host takes a name such as example.com or *.example.com",
  );
  const checked: RepoProfile = {
    setup: typed.setup?.trim(),
    check: typed.check?.trim(),
    copy: typed.copy?.map(copy),
    hosts: typed.hosts?.map((name) => host(name.toLowerCase())),
    readable: typed.readable?.map(readable),
    variables: typed.variables?.map(matching(/^[a-z_]\w*$/i, "--allow-env takes the name of a variable")),
    tools: typed.tools?.map(
      matching(/^\w+(\(.+\))?$/, "--allow-tool takes a rule such as WebFetch(domain:example.com)"),
    ),
    mcpServers: typed.mcpServers?.map(matching(/^[\w-]+$/, "--allow-mcp takes the name of a server")),
  };
  return Object.fromEntries(Object.entries(checked).filter(([, value]) => value !== undefined));
}

/** The usual commands for what the checkout's files show. It never proposes a file to copy, as those hold secrets. */
export function proposeProfile(repo: string): RepoProfile {
  const text = (name: string): string | undefined => readText(join(repo, name));
  const has = (name: string): boolean => existsSync(join(repo, name));
  const parts = [
    proposeNode(text("package.json"), has),
    proposePython(text, has),
    has("Cargo.toml") ? { setup: "cargo fetch", check: "cargo test" } : {},
    has("go.mod") ? { setup: "go mod download", check: "go test ./..." } : {},
    has("Gemfile") ? { setup: "bundle install", check: has("spec") ? "bundle exec rspec" : undefined } : {},
  ];
  const joined = (key: "setup" | "check"): string | undefined =>
    parts.flatMap((part) => part[key] ?? []).join(" && ") || undefined;
  const target = /^(check|test):/m.exec(text("Makefile") ?? "")?.[1];
  const configs = [".npmrc", ".yarnrc.yml", "requirements.txt"].map(text).join("\n");
  const named = [
    ...configs.matchAll(/^[^#;\n]*(?:registry|RegistryServer|index-url)\W+https?:\/\/(?:[^@/\s]*@)?([\w.-]+)/gm),
  ];
  // pre-commit fetches each hook from its repository.
  named.push(...(text(".pre-commit-config.yaml") ?? "").matchAll(/^[ -]*repo: *["']?https:\/\/([\w.-]+)/gm));
  const hosts = [...new Set(named.map(([, host = ""]) => host))].filter((host) => !PACKAGE_REGISTRIES.includes(host));
  return { setup: joined("setup"), check: joined("check") ?? (target && `make ${target}`), ...(hosts[0] && { hosts }) };
}

function proposeNode(json: string | undefined, has: (name: string) => boolean): RepoProfile {
  const manifest = parseJson(Manifest, json);
  if (!manifest) return {};
  const setup =
    Object.entries(NODE_INSTALLS).find(([lockfile]) => has(lockfile))?.[1] ?? "npm install --no-package-lock";
  // `npm init` writes a test script that only fails.
  const isReal = (name: string): boolean => !/^undefined$|no test specified/.test(String(manifest.scripts?.[name]));
  const scripts = ["lint", "typecheck", "test"].filter(isReal).map((name) => `${setup.split(" ")[0]} run ${name}`);
  return { setup, check: scripts.join(" && ") || undefined };
}

function proposePython(text: (name: string) => string | undefined, has: (name: string) => boolean): RepoProfile {
  const requirements = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"].filter(has);
  const project = text("pyproject.toml") ?? "";
  const isPackage = /^\[project\]/m.test(project) || has("setup.py");
  const usesPytest = [project, ...requirements.map(text)].join().includes("pytest");
  const folder = ["tests", "test"].find(has);
  const tests = usesPytest ? "pytest" : folder && `unittest discover -s ${folder}`;
  const withPython = (setup: string, python: string): RepoProfile => ({
    setup,
    check: tests && `${python} -m ${tests}`,
  });
  if (has("uv.lock")) return withPython("uv sync --frozen --all-extras", "uv run --no-sync python");
  if (has("poetry.lock")) return withPython("poetry install", "poetry run python");
  if (requirements.length === 0 && !isPackage) return {};
  const wanted = [
    ...requirements.map((name) => `-r ${name}`),
    ...(isPackage ? ["-e ."] : []),
    ...(usesPytest ? ["pytest"] : []),
  ];
  return withPython(`python3 -m venv .venv && .venv/bin/pip install ${wanted.join(" ")}`, ".venv/bin/python");
}
