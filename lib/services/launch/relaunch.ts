// How a session asks the launcher that started it for another session after this one.
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import type { ProcessRef } from "../../os/processes.ts";
import { isRunning } from "../../os/processes.ts";

export type Relaunch = {
  sessionId: string;
  folder: string;
  /** The handoff package for a fresh session. Without one, the same conversation is resumed. */
  packageId?: string;
  /** Start in this account's home, wherever the last session ran. */
  accountId?: string;
  /** Why, for the history, if the user did not ask for it. */
  reason?: string;
};

/** The launcher's process, in the environment of everything under it. */
export const LAUNCHER_VARIABLE = "OVERKIT_LAUNCHER";
/** The id of the package that a session was started for. */
export const PACKAGE_VARIABLE = "OVERKIT_HANDOFF";
/** The mapped folder that chose the session's account. A session that was pinned by name has none. */
export const PROJECT_VARIABLE = "OVERKIT_PROJECT";

export function launcherName({ pid, start = "" }: ProcessRef): string {
  return `${pid}-${start}`;
}

/** The launcher that this session runs under, if it does. */
export function currentLauncher(ctx: Context): ProcessRef | undefined {
  const [pid, start] = (ctx.env[LAUNCHER_VARIABLE] ?? "").split("-");
  const launcher = { pid: Number(pid), start: start || undefined };
  return isRunning(launcher.pid, launcher.start) ? launcher : undefined;
}

export function requestRelaunch(ctx: Context, launcher: ProcessRef, relaunch: Relaunch): void {
  writeNote(ctx, "relaunch", launcherName(launcher), relaunch);
}

/** Returns the request and deletes it. */
export function takeRelaunch(ctx: Context, launcher: ProcessRef): Relaunch | undefined {
  const relaunch = readNote<Relaunch>(ctx, "relaunch", launcherName(launcher));
  if (relaunch) deleteNote(ctx, "relaunch", launcherName(launcher));
  return relaunch;
}
