// Tells whether a process still runs, and ends a process with all that it has started.

import { uptime } from "node:os";
import * as v from "valibot";
import { type Context, PLATFORM } from "../core/context.ts";
import { errorCode, unlessCode } from "../core/errors.ts";
import { listFolder, readText } from "../core/files.ts";
import { run } from "../core/subprocess.ts";
import { pollUntil } from "../core/wait.ts";
import { darwinBootId, darwinInvocation, darwinProcess, type ProcessStatus } from "./darwin.ts";

/** A process. Its start time, where the system gives one, tells it from a later process with the same id. */
export const ProcessRefSchema = v.object({ pid: v.number(), start: v.optional(v.string()) });
export type ProcessRef = v.InferOutput<typeof ProcessRefSchema>;

export function processRef(pid: number): ProcessRef {
  return { pid, start: processStart(pid) };
}

/** Whether the process runs. With `start` from `processStart`, a later one with the same id does not count. */
export function isRunning(pid: number, start?: string): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  const status = readStatus(pid);
  // A zombie has ended. In a container whose first process reaps no orphans, it stays for good.
  if (status) return !status.isZombie && (start === undefined || !isOtherStart(status.start, start));
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** Whether the process is suspended, as by Ctrl+Z. */
export function isStopped(pid: number): boolean {
  return readStatus(pid)?.isStopped === true;
}

/** When the process started, as Claude Code records it: in clock ticks since boot on Linux, and as a date on macOS. */
export function processStart(pid: number): string | undefined {
  return readStatus(pid)?.start;
}

// `ps` pads a date with spaces. A start in the other system's form proves nothing.
function isOtherStart(one: string, other: string): boolean {
  return one.includes(":") === other.includes(":") && one.replaceAll(" ", "") !== other.replaceAll(" ", "");
}

function readStatus(pid: number): ProcessStatus | undefined {
  if (PLATFORM === "darwin") return darwinProcess(pid);
  const stat = unlessCode(["ESRCH"], () => readText(`/proc/${pid}/stat`));
  if (stat === undefined) return undefined;
  // Field 2 is the command's name, which may itself hold spaces and brackets. The state is field 3, the start 22.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
  return {
    isZombie: fields[0] === "Z",
    isStopped: fields[0] === "T",
    parent: Number(fields[1]),
    start: fields[19] ?? "",
  };
}

/** This process's parent, its parent and so on. */
export function* ancestors(ctx: Context): Generator<number> {
  for (let pid = readStatus(ctx.pid)?.parent; pid; pid = readStatus(pid)?.parent) yield pid;
}

/** A process's arguments. Nothing if it has ended, or may not be looked at. */
export function argumentsOf(pid: number): string[] | undefined {
  const argv =
    PLATFORM === "darwin" ? darwinInvocation(pid)?.argv : readText(`/proc/${pid}/cmdline`)?.split("\0").slice(0, -1);
  return argv?.slice(1);
}

/** The variables that a process was started with, each as NAME=value. */
export function environmentOf(pid: number): string[] | undefined {
  return PLATFORM === "darwin" ? darwinInvocation(pid)?.variables : readText(`/proc/${pid}/environ`)?.split("\0");
}

/** A process that leads its own group. The rest keeps a later process with the same id from being taken for it. */
export const ProcessGroupSchema = v.object({
  id: v.number(),
  startTicks: v.optional(v.string()),
  bootId: v.optional(v.string()),
  startedAt: v.optional(v.number()),
});
export type ProcessGroup = v.InferOutput<typeof ProcessGroupSchema>;

const GRACE_MS = 5000;

export function groupLedBy(pid: number): ProcessGroup {
  return { id: pid, startTicks: processStart(pid), bootId: currentBootId(), startedAt: Date.now() };
}

export function isLeaderRunning(group: ProcessGroup): boolean {
  return !isFromEarlierBoot(group) && isRunning(group.id, group.startTicks);
}

export function resumeLeader(group: ProcessGroup): void {
  if (isLeaderRunning(group)) signal(group.id, "SIGCONT");
}

/** Asks the leader alone to end, and kills it unless it has gone, or `isDone`, within `graceMs`. */
export async function endLeader(group: ProcessGroup, wait: { graceMs: number; isDone(): boolean }): Promise<void> {
  if (!isLeaderRunning(group)) return;
  signal(group.id, "SIGTERM");
  const hasEnded = await pollUntil(() => wait.isDone() || !isLeaderRunning(group), wait.graceMs);
  if (!hasEnded) signal(group.id, "SIGKILL");
}

/** Ends the group, and those that its leader's descendants have started: with SIGTERM, then SIGKILL. */
export async function endProcessGroup(ctx: Context, leader: ProcessGroup): Promise<void> {
  const { id } = leader;
  if (id <= 1 || isFromEarlierBoot(leader) || (isRunning(id) && !isLeaderRunning(leader))) return;
  const groups = [id, ...(await descendants(ctx, id))];
  for (const group of groups) signal(-group, "SIGTERM");
  await pollUntil(() => !signal(-id, 0), GRACE_MS);
  for (const group of groups) signal(-group, "SIGKILL");
}

async function descendants(ctx: Context, pid: number): Promise<number[]> {
  const listed =
    ctx.platform === "linux"
      ? unlessCode(["ESRCH"], () => childrenInProc(pid))
      : (await run(ctx, ["/usr/bin/pgrep", "-P", String(pid)], { timeoutMs: 2000 })).stdout;
  const children = listed?.match(/\d+/g)?.map(Number) ?? [];
  return [...children, ...(await Promise.all(children.map((child) => descendants(ctx, child)))).flat()];
}

function childrenInProc(pid: number): string {
  const threads = listFolder(`/proc/${pid}/task`);
  return threads.map((thread) => readText(`/proc/${pid}/task/${thread}/children`)).join(" ");
}

// Where the boot's id is not known, the clock has to tell, and one that jumps ahead makes the process look dead.
function isFromEarlierBoot({ bootId, startedAt = Infinity }: ProcessGroup): boolean {
  return bootId ? bootId !== currentBootId() : startedAt < Date.now() - uptime() * 1000;
}

function currentBootId(): string | undefined {
  return PLATFORM === "linux" ? readText("/proc/sys/kernel/random/boot_id")?.trim() : darwinBootId();
}

function signal(target: number, name: NodeJS.Signals | 0): boolean {
  // macOS answers EPERM for a group that holds only zombies.
  return unlessCode(["ESRCH", "EPERM"], () => process.kill(target, name)) ?? false;
}
