// OpenClaw 2026.9.6: where it keeps things, and how its agents are changed. Only its own command writes its config,
// because a second agent brings other keys with it, without which it does not start.
import { join } from "node:path";
import * as v from "valibot";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, scratchFolder, writeAtomic } from "../../core/files.ts";
import { isJsonObject, lenient } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";
import { findProgram, run } from "../../core/subprocess.ts";
import { MINUTE } from "../../core/time.ts";

const Config = v.object({
  agents: lenient(
    v.object({
      entries: lenient(v.record(v.string(), v.unknown())),
      defaults: lenient(v.object({ subagents: lenient(v.object({ allowAgents: lenient(v.array(v.string())) })) })),
    }),
  ),
});

export function requireOpenClaw(ctx: Context): string {
  const path = findProgram(ctx, "openclaw");
  if (path) return path;
  throw new KitError("ProcessError", "OpenClaw is not on PATH.", "Install it, or leave out --openclaw.");
}

export function skillsFolder(ctx: Context): string {
  return join(stateFolder(ctx), "skills");
}

export function configPath(ctx: Context): string {
  return expandPath(ctx.env.OPENCLAW_CONFIG_PATH || join(stateFolder(ctx), "openclaw.json"), ctx.paths.home, ctx.cwd);
}

/** Adds those of the agents that are not there, each with its thinking level, and lets them be spawned. */
export function missingAgentsPatch(ctx: Context, levels: Record<string, string>): object | undefined {
  const { agents } = v.parse(Config, readConfig(configPath(ctx)));
  const missing = Object.keys(levels).filter((id) => !agents?.entries?.[id]);
  if (missing.length === 0) return undefined;
  const entries = Object.fromEntries(missing.map((id) => [id, { thinkingDefault: levels[id] }]));
  // With no list an agent may spawn only itself, and with one it has to be on it.
  const allowed = agents?.defaults?.subagents?.allowAgents ?? Object.keys(agents?.entries ?? { main: {} }).slice(0, 1);
  const allowAgents = allowed.includes("*") ? allowed : [...new Set([...allowed, ...missing])];
  return { agents: { entries, defaults: { subagents: { allowAgents } } } };
}

/** A line for each value that the patch would remove or add, found by having OpenClaw patch a copy. */
export async function previewPatch(ctx: Context, patch: object): Promise<string[]> {
  using scratch = scratchFolder(ctx);
  const copy = join(scratch.path, "openclaw.json");
  writeAtomic(copy, readText(configPath(ctx)) ?? "{}");
  const before = new Set(leaves(readConfig(copy)));
  await applyPatch(ctx, patch, { OPENCLAW_STATE_DIR: scratch.path, OPENCLAW_CONFIG_PATH: copy });
  const after = new Set(leaves(readConfig(copy)).map((line) => line.replaceAll(scratch.path, stateFolder(ctx))));
  const only = (sign: string, lines: Set<string>): string[] =>
    // Outside `agents` a value may be a secret.
    [...lines].map((line) => `${sign} ${line.startsWith("agents.") ? line : line.split(" = ")[0]}`);
  return [...only("-", before.difference(after)), ...only("+", after.difference(before))];
}

export async function applyPatch(ctx: Context, patch: object, env: Environment = {}): Promise<void> {
  const options = { stdin: JSON.stringify(patch), env: { ...ctx.env, ...env }, timeoutMs: 2 * MINUTE };
  const { code, stdout, stderr } = await run(ctx, [requireOpenClaw(ctx), "config", "patch", "--stdin"], options);
  if (code !== 0)
    throw new KitError("ProcessError", `OpenClaw refused the change: ${(stderr || stdout).trim().slice(-1000)}`);
}

function stateFolder(ctx: Context): string {
  return expandPath(ctx.env.OPENCLAW_STATE_DIR || "~/.openclaw", ctx.paths.home, ctx.cwd);
}

function readConfig(path: string): object {
  const text = readText(path) ?? "{}";
  try {
    return v.parse(v.looseObject({}), Bun.JSON5.parse(text));
  } catch {
    throw new KitError("ConfigError", `${path} is not a JSON5 object.`, "Check it with: openclaw config validate");
  }
}

function leaves(value: unknown, keys: string[] = []): string[] {
  if (!isJsonObject(value)) return [`${keys.join(".")} = ${JSON.stringify(value)}`];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...keys, key]));
}
