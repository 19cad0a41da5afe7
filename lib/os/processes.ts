import * as v from "valibot";
import type { Context } from "../core/context.ts";
import { errorCode, unlessCode } from "../core/errors.ts";
import { readText } from "../core/files.ts";
import { run } from "../core/subprocess.ts";

/** A process, told apart from a later one with the same id where the system allows. */
export const ProcessRefSchema = v.object({ pid: v.number(), start: v.optional(v.string()) });
export type ProcessRef = v.InferOutput<typeof ProcessRefSchema>;

export function processRef(pid: number): ProcessRef {
  return { pid, start: processStart(pid) };
}

/** Whether the process runs. With `startTicks` from `processStart`, a later one with the same id does not count. */
export function isRunning(pid: number, startTicks?: string): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  const status = readStatus(pid);
  // A zombie has ended. In a container whose first process reaps no orphans, it stays for good.
  if (status) return status.state !== "Z" && (startTicks === undefined || status.startTicks === startTicks);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** When the process started, in clock ticks since boot. Only Linux tells this without a subprocess. */
export function processStart(pid: number): string | undefined {
  return readStatus(pid)?.startTicks;
}

function readStatus(pid: number): { state?: string; startTicks?: string } | undefined {
  const stat = unlessCode(["ESRCH"], () => readText(`/proc/${pid}/stat`));
  // Field 2 is the command's name, which may itself hold spaces and brackets. The state is field 3, the start 22.
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
  return fields && { state: fields[0], startTicks: fields[19] };
}

/** This process's parent, its parent and so on. */
export async function* ancestors(ctx: Context): AsyncGenerator<number> {
  for (let pid = await parentOf(ctx, ctx.pid); pid > 0; pid = await parentOf(ctx, pid)) yield pid;
}

async function parentOf(ctx: Context, pid: number): Promise<number> {
  if (ctx.platform === "linux") return Number(/^PPid:\s*(\d+)/m.exec(readText(`/proc/${pid}/status`) ?? "")?.[1]);
  return Number((await run(ctx, ["/bin/ps", "-o", "ppid=", "-p", String(pid)], { timeoutMs: 2000 })).stdout);
}

/** A process's arguments. Where only `ps` has them, a word with a space in it cannot be told from two. */
export async function commandLineOf(ctx: Context, pid: number): Promise<{ argv: string[]; isExact: boolean }> {
  if (ctx.platform === "linux") {
    return { argv: readText(`/proc/${pid}/cmdline`)?.split("\0").slice(1, -1) ?? [], isExact: true };
  }
  const { stdout } = await run(ctx, ["/bin/ps", "-ww", "-o", "args=", "-p", String(pid)], { timeoutMs: 2000 });
  return { argv: stdout.trim().split(" ").slice(1), isExact: false };
}
