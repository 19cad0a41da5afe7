// A scheduler starts a job with almost no environment: no PATH to Claude Code, no proxy, no company certificate.
// Install saves what is needed to a private file, because a proxy's address can hold a password.
import { realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import * as v from "valibot";
import { findClaude } from "../../clients/claude/client.ts";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import { resolvePaths } from "../../core/paths.ts";

/** These stay valid after the shell has exited. They include no API key, token or choice of profile. */
const SAVED_VARIABLES = [
  /^(HOME|USER|LOGNAME|SHELL|LANG|LC_ALL|TZ|XDG_(CONFIG|DATA|STATE|CACHE)_HOME|XDG_RUNTIME_DIR|OVERKIT_\w+)$/,
  /^OVERNIGHT_HOME$/,
  /^(HTTPS?|ALL|NO)_PROXY$/i,
  /^(NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|SSL_CERT_(FILE|DIR)|CODEX_CA_CERTIFICATE)$/,
  /^CLAUDE_CODE_(CERT_STORE|CLIENT_CERT|CLIENT_KEY|TMPDIR|DISABLE_NONESSENTIAL_TRAFFIC)$/,
  /^(DO_NOT_TRACK|DISABLE_(TELEMETRY|ERROR_REPORTING|AUTOUPDATER))$/,
];

/** These change with each sign-in to the machine, so they are taken from whoever starts the tick. */
const SESSION_VARIABLES = [/^(TMPDIR|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS|DISPLAY|WAYLAND_DISPLAY|SSH_AUTH_SOCK)$/];

const Saved = v.object({
  scheduler: v.string(),
  locations: v.object({ data: v.string(), settings: v.string() }),
  environment: v.objectWithRest({ HOME: v.string() }, v.string()),
});

export function schedulePath(ctx: Context): string {
  return join(ctx.paths.data, "schedule.json");
}

export function readSchedule(path: string): v.InferOutput<typeof Saved> | undefined {
  return parseJson(Saved, readText(path));
}

export function saveSchedule(ctx: Context, scheduler: string): void {
  const { data, settings } = ctx.paths;
  const schedule = { scheduler, locations: { data, settings }, environment: environmentToSave(ctx) };
  writeAtomic(schedulePath(ctx), formatJson(schedule), { mode: 0o600 });
}

export function environmentToSave(ctx: Context): Environment {
  const claude = findClaude(ctx);
  // A version manager's folder on PATH can be a link that is deleted with the shell.
  const folders = [...(ctx.env.PATH ?? "").split(":"), claude ? realpathSync(dirname(claude)) : ""];
  return { ...pick(ctx.env, SAVED_VARIABLES), PATH: [...new Set(folders.filter(isAbsolute))].join(":") };
}

/** The environment for a tick that a session starts. */
export function cleanEnvironment(ctx: Context): Environment {
  return { ...environmentToSave(ctx), ...pick(ctx.env, SESSION_VARIABLES) };
}

/** The context as it was at install, for a tick that the scheduler started. */
export function withSavedEnvironment(ctx: Context, path: string): Context {
  const saved = readSchedule(path);
  if (!saved) throw new KitError("ConfigError", `${path} is missing or damaged.`, "Run: overkit install");
  const env = { ...saved.environment, ...pick(ctx.env, SESSION_VARIABLES) };
  return { ...ctx, env, paths: resolvePaths(env.HOME, env, saved.locations) };
}

function pick(env: Environment, names: RegExp[]): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.some((pattern) => pattern.test(name))));
}
