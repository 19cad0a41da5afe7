// Claude Code 2.1.358 registers each running session in <profile>/sessions/<pid>.json. SIGKILL leaves the file behind.
import { renameSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { figure, text } from "../../core/fields.ts";
import { listFolder, makePrivateFolder, readText, unlessMissing } from "../../core/files.ts";
import { type JsonObject, parseJsonObject } from "../../core/json.ts";
import { isRunning } from "../../os/processes.ts";
import { callerProfile, type Profile } from "./profile.ts";

export type Session = {
  profile: Profile;
  pid: number;
  sessionId: string;
  cwd?: string;
  startedAt?: number;
  procStart?: string;
  version?: string;
  /** "interactive" or "bg". A headless run also says "interactive", with the entrypoint "sdk-cli". */
  kind?: string;
  entrypoint?: string;
  /** A background session's short id. */
  jobId?: string;
  name?: string;
  /** "idle", "busy" or "waiting". */
  status?: string;
  waitingFor?: string;
  statusUpdatedAt?: number;
  messagingSocketPath?: string;
};

export function liveSessions(profile: Profile): Session[] {
  return registeredPids(profile).flatMap((pid) => liveSession(profile, pid) ?? []);
}

/** The session that started this hook or command, by the environment alone. */
export function callerSession(ctx: Context): Session | undefined {
  return ctx.env.CLAUDE_PID ? liveSession(callerProfile(ctx), Number(ctx.env.CLAUDE_PID)) : undefined;
}

// Checked by hand: over a long list, a schema costs more than reading the files.
export function liveSession(profile: Profile, registeredPid: number): Session | undefined {
  const entry = rawSessionEntry(profile, registeredPid) ?? {};
  const [pid, sessionId, procStart] = [figure(entry.pid), text(entry.sessionId), text(entry.procStart)];
  if (pid === undefined || sessionId === undefined || !isRunning(pid, procStart)) return undefined;
  return {
    profile,
    pid,
    sessionId,
    procStart,
    cwd: text(entry.cwd),
    startedAt: figure(entry.startedAt),
    version: text(entry.version),
    kind: text(entry.kind),
    entrypoint: text(entry.entrypoint),
    jobId: text(entry.jobId),
    name: text(entry.name),
    status: text(entry.status),
    waitingFor: text(entry.waitingFor),
    statusUpdatedAt: figure(entry.statusUpdatedAt),
    messagingSocketPath: text(entry.messagingSocketPath),
  };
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
