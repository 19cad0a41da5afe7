import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { filesUnder, listFolder, readSmallText, readText } from "../../core/files.ts";
import { maybeText, parseJson } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";
import { installedPlugins } from "./plugin-registry.ts";
import { callerProfile, defaultProfile } from "./profile.ts";

export const AgentInput = v.object({ subagent_type: maybeText, model: maybeText });
export const WorkflowInput = v.object({ script: maybeText, scriptPath: maybeText, name: maybeText });

const Manifest = v.object({ name: v.string() });

/** Explore and Plan inherit even where CLAUDE_CODE_SUBAGENT_MODEL is set. A fork ignores any model it is given. */
const BUILT_IN_MODELS: Record<string, string> = {
  Explore: "inherit",
  Plan: "inherit",
  "statusline-setup": "sonnet",
  "claude-code-guide": "haiku",
};

const LARGEST_FILE = 1024 * 1024;

export function namesModel(model: string | undefined): boolean {
  return !!model?.trim() && model.trim().toLowerCase() !== "inherit";
}

/** The model that an agent of this type gets when its call names none: "inherit" or nothing for the session's. */
export function defaultModelOf(ctx: Context, cwd: string, type: string | undefined): string | undefined {
  const definition = type === undefined ? undefined : findDefinition(ctx, cwd, type);
  const builtIn = type !== undefined && Object.hasOwn(BUILT_IN_MODELS, type) ? BUILT_IN_MODELS[type] : undefined;
  return (definition ? definition.model : builtIn) || ctx.env.CLAUDE_CODE_SUBAGENT_MODEL;
}

/** The script that a Workflow call would run. Nothing for a built-in workflow, or a file that is missing or too large. */
export function workflowScript(
  ctx: Context,
  cwd: string,
  input: v.InferOutput<typeof WorkflowInput>,
): string | undefined {
  if (input.scriptPath) return readSmall(expandPath(input.scriptPath, ctx.paths.home, cwd));
  if (input.script || !input.name) return (input.script?.length ?? 0) > LARGEST_FILE ? undefined : input.script;
  const saved = configFolders(ctx, cwd).map((folder) => join(folder, "workflows", `${input.name}.js`));
  return saved.map(readSmall).find(Boolean);
}

// A definition goes by the name in its front matter, and a plugin's by "<plugin>:<name>".
function findDefinition(ctx: Context, cwd: string, type: string): { model?: string } | undefined {
  const [first = "", ...rest] = type.split(":");
  const roots = rest.length > 0 ? pluginFolders(ctx, first) : configFolders(ctx, cwd);
  for (const file of roots.flatMap((root) => filesUnder(join(root, "agents"), ".md"))) {
    const front = /^---\s*\n(.*?)\n---/s.exec(readSmall(file) ?? "")?.[1] ?? "";
    const name = field(front, "name") ?? (rest.length > 0 ? basename(file, ".md") : undefined);
    if (name === (rest.at(-1) ?? first)) return { model: field(front, "model") };
  }
  return undefined;
}

// The client accepts front matter that is not valid YAML, such as a description with a colon in it.
function field(front: string, name: string): string | undefined {
  const value = new RegExp(`^${name}[ \\t]*:(.*)`, "m").exec(front)?.[1]?.trim();
  if (value === undefined) return undefined;
  const quoted = /^(["'])(.*?)\1/.exec(value)?.[2];
  return (quoted ?? value.replace(/(^|\s)#.*/, "")).trim();
}

/** Nearest first: the project's, those of the folders above it, then the user's. */
function configFolders(ctx: Context, cwd: string): string[] {
  const folders: string[] = [];
  for (let at = ctx.env.CLAUDE_PROJECT_DIR || cwd; at !== dirname(at) && at !== ctx.paths.home; at = dirname(at)) {
    folders.push(join(at, ".claude"));
  }
  return [...folders, callerProfile(ctx).dir];
}

function pluginFolders(ctx: Context, plugin: string): string[] {
  const { dir } = callerProfile(ctx);
  const unpacked = listFolder(join(dir, "skills"))
    .map((name) => join(dir, "skills", name))
    .filter((folder) => parseJson(Manifest, readText(join(folder, ".claude-plugin/plugin.json")))?.name === plugin);
  const installed = [dir, defaultProfile(ctx).dir]
    .flatMap((profile) => Object.entries(installedPlugins(join(profile, "plugins"))))
    .flatMap(([id, installs]) => (id.startsWith(`${plugin}@`) ? installs.map((install) => install.installPath) : []));
  return [...unpacked, ...installed];
}

function readSmall(path: string): string | undefined {
  return readSmallText(path, LARGEST_FILE);
}
