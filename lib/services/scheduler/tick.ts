// A tick is one run of `overkit tick`. Sessions start one when the scheduler has not, or there is no scheduler.

import { realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import * as v from "valibot";
import { findClaude } from "../../clients/claude/client.ts";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { findPaths } from "../../core/place.ts";
import { readSetting, switchSetting } from "../../core/settings.ts";
import { startInBackground } from "../../core/subprocess.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";

export const TICK_ENABLED = switchSetting({
  key: "tick.enabled",
  description: "Run background tasks, from the system's scheduler or from session activity",
  default: true,
});

export const KEEPALIVE = switchSetting({
  key: "logins.keepalive",
  description: "Have Claude Code check every login every 2 hours, and renew it when due",
  default: true,
});

export const LOGIN_WARNINGS = switchSetting({
  key: "logins.warnings",
  description: "Notify once a day of a login that is dead or ends within 3 days",
  default: true,
});

type LastTick = { at: number; scheduledAt?: number };

const OVERDUE_AFTER = 2 * MINUTE;

export function readLastTick(ctx: Context): LastTick | undefined {
  return readNote(ctx, "tick", "pulse");
}

export function recordTick(ctx: Context, isScheduled = false): void {
  const at = ctx.now();
  const tick: LastTick = { at, scheduledAt: isScheduled ? at : readLastTick(ctx)?.scheduledAt };
  writeNote(ctx, "tick", "pulse", tick);
}

export default async function tickIfOverdue(ctx: Context): Promise<undefined> {
  const last = readLastTick(ctx);
  if (last && !hasElapsed(last.at, OVERDUE_AFTER, ctx.now())) return;
  recordTick(ctx);
  // The first hook only starts the clock, so that a new scheduler entry has time to run.
  if (last) startTick(ctx);
}

/** Starts a tick in the background, without the calling session's profile and keys. Named tasks run at once. */
export function startTick(ctx: Context, tasks: string[] = []): void {
  if (!readSetting(ctx, TICK_ENABLED)) return;
  const env = { ...environmentToSave(ctx), ...pick(ctx.env, SESSION_VARIABLES) };
  startInBackground(ctx, "overkit", ["tick", ...tasks], { env });
}

// A scheduler starts a job with almost no environment: no PATH to Claude Code, no proxy, no company certificate.
// Install saves what is needed to a private file, because a proxy's address can hold a password. These
// variables stay valid after the shell has exited. They include no API key, token or choice of profile.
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

/** The context as it was at install, for a tick that the scheduler started. */
export function withSavedEnvironment(ctx: Context, path: string): Context {
  const saved = readSchedule(path);
  if (!saved) throw new KitError("ConfigError", `${path} is missing or damaged.`, "Run: overkit install");
  const env = { ...saved.environment, ...pick(ctx.env, SESSION_VARIABLES) };
  return { ...ctx, env, paths: findPaths(env.HOME, env, saved.locations) };
}

function pick(env: Environment, names: RegExp[]): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.some((pattern) => pattern.test(name))));
}
