import { uptime } from "node:os";
import * as v from "valibot";
import type { Context } from "../core/context.ts";
import { unlessCode } from "../core/errors.ts";
import { listFolder, readText } from "../core/files.ts";
import { run } from "../core/subprocess.ts";
import { pollUntil } from "../core/wait.ts";
import { isRunning, processStart } from "./processes.ts";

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

/** Asks the leader alone to end, and kills it unless it has gone, or `isDone`, within `graceMs`. */
export async function endLeader(group: ProcessGroup, wait: { graceMs: number; isDone(): boolean }): Promise<void> {
  if (!isLeaderRunning(group)) return;
  signal(group.id, "SIGTERM");
  const hasEnded = await pollUntil(() => wait.isDone() || !isLeaderRunning(group), wait.graceMs);
  if (!hasEnded) signal(group.id, "SIGKILL");
}

/** Ends the group, and those that its leader's descendants have started: politely, then by force. */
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

// Only Linux names its boots. Elsewhere the clock has to tell, and one that jumps ahead makes the process look dead.
function isFromEarlierBoot({ bootId, startedAt = Infinity }: ProcessGroup): boolean {
  return bootId ? bootId !== currentBootId() : startedAt < Date.now() - uptime() * 1000;
}

function currentBootId(): string | undefined {
  return readText("/proc/sys/kernel/random/boot_id")?.trim();
}

function signal(target: number, name: NodeJS.Signals | 0): boolean {
  // macOS answers EPERM for a group that holds only the dead.
  return unlessCode(["ESRCH", "EPERM"], () => process.kill(target, name)) ?? false;
}
