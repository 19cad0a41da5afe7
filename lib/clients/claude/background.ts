// Claude Code 2.1.358's background sessions. Each has <profile>/jobs/<id>/state.json, which outlasts its process, and
// its id is the start of its session's. `claude agents --json` would list them too, but can spend a refresh token.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { listFolder, readText } from "../../core/files.ts";
import { maybeText, parseJson } from "../../core/json.ts";
import { type RunResult, runAttached } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import { clientEnvironment, requireClaude, runClaude } from "./client.ts";
import type { Profile } from "./profile.ts";
import { liveSessions } from "./sessions.ts";

export type Background = {
  id: string;
  sessionId: string;
  profile: Profile;
  name: string;
  folder: string;
  startedAt: number;
  /** The client's own word for one that is running, and else "starting" or "stopped". */
  status: string;
};
export type BackgroundRequest = { name: string; folder: string; prompt: string };

export const CLIENT_WAIT = 45 * SECOND;

/** With any of these set, the client does without Remote Control. */
const REMOTE_CONTROL_BLOCKERS = [
  "ANTHROPIC_BASE_URL",
  "DISABLE_TELEMETRY",
  "DO_NOT_TRACK",
  "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
  "DISABLE_GROWTHBOOK",
];

const Job = v.object({
  sessionId: v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  name: maybeText,
  cwd: v.string(),
  createdAt: v.string(),
  detail: maybeText,
});

/** The new session's id, or nothing if the user has not trusted the folder. Remote Control fails without a sign. */
export async function startBackground(
  ctx: Context,
  profile: Profile,
  launch: BackgroundRequest,
): Promise<string | undefined> {
  const args = ["--bg", `--remote-control=${launch.name}`, `--name=${launch.name}`, "--", launch.prompt];
  const result = await runClaude(ctx, profile, args, { cwd: launch.folder, timeoutMs: CLIENT_WAIT });
  if (result.code !== 0 && result.stderr.includes("Workspace not trusted")) return undefined;
  const id = /^backgrounded · (\w+)/m.exec(Bun.stripANSI(result.stdout))?.[1];
  if (!id) throw failure("start the session", result);
  return id;
}

export async function stopBackground(ctx: Context, { id, profile }: Background): Promise<void> {
  const result = await runClaude(ctx, profile, ["stop", id], { cwd: ctx.paths.home, timeoutMs: CLIENT_WAIT });
  if (result.code !== 0) throw failure("stop the session", result);
}

export async function attachBackground(ctx: Context, { id, profile }: Background): Promise<number> {
  return await runAttached(ctx, [requireClaude(ctx), "attach", id], { env: clientEnvironment(ctx, profile) });
}

export function backgroundSessions(profile: Profile): Background[] {
  const running = liveSessions(profile);
  const ids = listFolder(`${profile.dir}/jobs`).filter((name) => /^\w+$/.test(name));
  return ids.flatMap((id) => {
    const job = parseJson(Job, readText(`${profile.dir}/jobs/${id}/state.json`));
    if (!job) return [];
    const live = running.find(({ jobId }) => jobId === id);
    // `claude --bg` returns a second or so before the session registers.
    const status = live ? (live.status ?? "running") : job.detail === "starting…" ? "starting" : "stopped";
    const [sessionId, startedAt] = [live?.sessionId ?? job.sessionId, Date.parse(job.createdAt) || 0];
    return [{ id, sessionId, profile, name: job.name ?? id, folder: job.cwd, startedAt, status }];
  });
}

export function remoteControlBlockers(ctx: Context): string[] {
  return REMOTE_CONTROL_BLOCKERS.filter((name) => ctx.env[name]);
}

/** In a prompt, this has the client attach the file. */
export function mention(path: string): string {
  return `@"${path}"`;
}

function failure(action: string, { stderr, stdout, timedOut }: RunResult): KitError {
  const said = timedOut ? "it gave no answer" : Bun.stripANSI(stderr || stdout).trim();
  return new KitError("ProcessError", `Claude Code did not ${action}: ${said.slice(-500)}`);
}
