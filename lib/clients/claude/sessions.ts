// Claude Code 2.1.358 registers each running session in <profile>/sessions/<pid>.json. SIGKILL leaves the file behind.

import { renameSync } from "node:fs";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { listFolder, makePrivateFolder, readText, realPath, unlessMissing } from "../../core/files.ts";
import { type JsonObject, maybeNumber, maybeText, parseEach, parseJson, parseJsonObject } from "../../core/json.ts";
import { lastLinesWith } from "../../core/lines.ts";
import { isRunning } from "../../os/processes.ts";
import { callerProfile, type Profile } from "./profile.ts";

const Registration = v.object({
  pid: v.number(),
  sessionId: v.string(),
  cwd: maybeText,
  startedAt: maybeNumber,
  procStart: maybeText,
  version: maybeText,
  /** "interactive" or "bg". A headless run also says "interactive", with the entrypoint "sdk-cli". */
  kind: maybeText,
  entrypoint: maybeText,
  /** A background session's short id. */
  jobId: maybeText,
  name: maybeText,
  /** "idle", "busy" or "waiting". */
  status: maybeText,
  waitingFor: maybeText,
  messagingSocketPath: maybeText,
  /** Set inside tmux: "<session>:<window id>.<pane id>". It does not name the server. */
  tmux: maybeText,
  /** Set once Remote Control has connected. */
  bridgeSessionId: maybeText,
});

export type Session = v.InferOutput<typeof Registration> & { profile: Profile };

export function liveSessions(profile: Profile): Session[] {
  return registeredPids(profile).flatMap((pid) => liveSession(profile, pid) ?? []);
}

/** The same without overkit's usage probes, which register too. They run in the data folder. */
export function userSessions(ctx: Context, profile: Profile): Session[] {
  const probeFolder = realPath(ctx.paths.data);
  return liveSessions(profile).filter(({ cwd }) => cwd !== probeFolder);
}

/** The session that started this hook or command, by the environment alone. */
export function callerSession(ctx: Context): Session | undefined {
  return ctx.env.CLAUDE_PID ? liveSession(callerProfile(ctx), Number(ctx.env.CLAUDE_PID)) : undefined;
}

export function liveSession(profile: Profile, pid: number): Session | undefined {
  const entry = parseJson(Registration, readText(entryPath(profile, pid)));
  return entry && isRunning(entry.pid, entry.procStart) ? { ...entry, profile } : undefined;
}

/** The entry exactly as the client wrote it. */
export function rawSessionEntry(profile: Profile, pid: number): JsonObject | undefined {
  return parseJsonObject(readText(entryPath(profile, pid)));
}

export function registeredPids(profile: Profile): number[] {
  const names = listFolder(`${profile.dir}/sessions`);
  return names.filter((name) => /^\d+\.json$/.test(name)).map((name) => Number.parseInt(name, 10));
}

/** A client whose CLAUDE_CONFIG_DIR has changed keeps its entry up to date only if it finds one in the new folder. */
export function moveRegistration({ profile: from, pid }: Session, to: Profile): void {
  makePrivateFolder(`${to.dir}/sessions`);
  for (const name of listFolder(`${from.dir}/sessions`).filter((one) => one.startsWith(`${pid}.`))) {
    unlessMissing(() => renameSync(`${from.dir}/sessions/${name}`, `${to.dir}/sessions/${name}`));
  }
}

function entryPath(profile: Profile, pid: number): string {
  return `${profile.dir}/sessions/${pid}.json`;
}

// Claude Code 2.1.358 appends whatever is typed at its prompt to <profile>/history.jsonl.

const SEARCHED_BYTES = 8 * 1024 * 1024;

const Row = v.object({ display: v.string(), timestamp: v.number(), sessionId: v.string() });

/** When the command was last typed in this session. */
export function lastTypedAt({ profile, sessionId }: Session, command: string): number | undefined {
  const rows = parseEach(Row, lastLinesWith(`${profile.dir}/history.jsonl`, [command], SEARCHED_BYTES));
  return rows.find((row) => row.sessionId === sessionId && row.display.startsWith(command))?.timestamp;
}
