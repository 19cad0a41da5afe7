// The roles, skills and models that a Codex 0.177.4 home offers. If two roles share a name, Codex drops one with a
// warning. If two skills do, `$name` loads neither.

import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { listFolder, readText, scratchFolder } from "../../core/files.ts";
import { lenient, maybeFlag, maybeText, parseJson } from "../../core/json.ts";
import { run } from "../../core/subprocess.ts";
import { MINUTE } from "../../core/time.ts";
import { findCodex } from "./client.ts";
import type { CodexHome } from "./homes.ts";

export type Definition = { name: string; path: string };

const Keys = v.object({
  name: maybeText,
  model_provider: maybeText,
  cli_auth_credentials_store: maybeText,
  model_providers: lenient(v.record(v.string(), v.object({ requires_openai_auth: maybeFlag }))),
  agents: lenient(v.record(v.string(), v.unknown())),
});

export function definedRoles({ home }: CodexHome): Definition[] {
  const config = join(home, "config.toml");
  const declared = Object.keys(readKeys(config).agents ?? {}).map((name) => ({ name, path: config }));
  const files = entriesOf(join(home, "agents")).filter((path) => path.endsWith(".toml"));
  return [...declared, ...files.map((path) => ({ name: readKeys(path).name ?? "", path }))];
}

export function definedSkills(ctx: Context, { home }: CodexHome): Definition[] {
  return [join(home, "skills"), join(ctx.paths.home, ".agents/skills")]
    .flatMap(entriesOf)
    .map((folder) => join(folder, "SKILL.md"))
    .flatMap((path) => {
      const text = readText(path);
      if (text === undefined) return [];
      return { name: /^name:\s*["']?([^\s"']+)/m.exec(text)?.[1] ?? basename(dirname(path)), path };
    });
}

/** Whether the models in Codex's catalog are the ones on offer. Another provider has names of its own. */
export function usesOpenAi({ home }: CodexHome): boolean {
  return (readKeys(join(home, "config.toml")).model_provider ?? "openai") === "openai";
}

/** The model provider in the home's config, if it is one that does not use the login. */
export function otherProvider({ home }: CodexHome): string | undefined {
  const { model_provider: name = "openai", model_providers: known } = readKeys(join(home, "config.toml"));
  return name === "openai" || known?.[name]?.requires_openai_auth ? undefined : name;
}

export function usesKeyring({ home }: CodexHome): boolean {
  return ["keyring", "auto"].includes(readKeys(join(home, "config.toml")).cli_auth_credentials_store ?? "file");
}

function entriesOf(folder: string): string[] {
  return listFolder(folder).map((name) => join(folder, name));
}

// Codex takes nothing from a file that does not parse.
function readKeys(path: string): v.InferOutput<typeof Keys> {
  return unlessItFails(() => v.parse(Keys, Bun.TOML.parse(readText(path) ?? ""))) ?? {};
}

export type Model = { slug: string; efforts: string[] };

// This is the output of `codex debug models` in 0.177.4.
const Catalog = v.object({
  models: v.array(
    v.object({
      slug: v.string(),
      visibility: v.string(),
      priority: v.number(),
      /** Names the successor of a model that is being retired. */
      upgrade: v.optional(v.unknown()),
      supported_reasoning_levels: v.array(v.object({ effort: v.string() })),
    }),
  ),
});

/** The current models, the one that Codex ranks highest first. None when Codex is not there to ask. */
export async function readCatalog(ctx: Context): Promise<Model[]> {
  const codex = findCodex(ctx);
  if (!codex) return [];
  // Codex writes to its home whatever it is asked, and a dry run must leave the user's as it is.
  using home = scratchFolder(ctx);
  const options = { env: { ...ctx.env, CODEX_HOME: home.path }, cwd: home.path, timeoutMs: MINUTE };
  const { stdout } = await run(ctx, [codex, "debug", "models", "--bundled"], options);
  return (parseJson(Catalog, stdout)?.models ?? [])
    .filter(({ visibility, upgrade }) => visibility === "list" && !upgrade)
    .sort((one, other) => one.priority - other.priority)
    .map((model) => ({ slug: model.slug, efforts: model.supported_reasoning_levels.map(({ effort }) => effort) }));
}
