// What the user has defined in Codex 0.177.4. Of two roles with one name it drops one with a warning, and of two such
// skills `$name` loads neither.

import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { listFolder, readText } from "../../core/files.ts";
import { lenient, maybeText } from "../../core/json.ts";
import type { CodexHome } from "./homes.ts";

export type Definition = { name: string; path: string };

const Keys = v.object({
  name: maybeText,
  model_provider: maybeText,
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

function entriesOf(folder: string): string[] {
  return listFolder(folder).map((name) => join(folder, name));
}

// Codex takes nothing from a file that does not parse.
function readKeys(path: string): v.InferOutput<typeof Keys> {
  return unlessItFails(() => v.parse(Keys, Bun.TOML.parse(readText(path) ?? ""))) ?? {};
}
