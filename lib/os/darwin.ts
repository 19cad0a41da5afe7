// What macOS tells through sysctl(3). Unlike `ps`, that starts no process and gives arguments exactly.
// The numbers and offsets are those of xnu's sys/sysctl.h, and are the same on arm64 and x64.
import { MAC_STAND_IN } from "../core/context.ts";

const PROCESS_INFO = [1, 14, 1];
const PROCESS_ARGUMENTS = [1, 49];
const INFO = { bytes: 648, start: 0, state: 36, parent: 560 };
const STOPPED = 4;
const ZOMBIE = 5;
const MAX_ARGUMENT_BYTES = 1024 * 1024;

export type ProcessStatus = { isZombie: boolean; isStopped: boolean; parent: number; start: string };
type NativeCall = (...args: (Int32Array | BigUint64Array | Buffer | number | null)[]) => number;

let library: Record<"sysctl" | "sysctlbyname", NativeCall> | undefined;

/** `start` is in the form in which Claude Code records it: that of `ps -o lstart=`, in UTC. */
export function darwinProcess(pid: number): ProcessStatus | undefined {
  const info = sysctl([...PROCESS_INFO, pid], INFO.bytes);
  if (info.length < INFO.bytes) return undefined;
  const started = new Date(Number(info.readBigInt64LE(INFO.start)) * 1000);
  const [weekday, day, month, year, time] = started.toUTCString().split(/,? /);
  const start = `${weekday} ${month} ${Number(day)} ${time} ${year}`;
  return {
    isZombie: info[INFO.state] === ZOMBIE,
    isStopped: info[INFO.state] === STOPPED,
    parent: info.readInt32LE(INFO.parent),
    start,
  };
}

/** The program's name and its arguments. Nothing for a process that has ended or may not be looked at. */
export function darwinInvocation(pid: number): { argv: string[]; variables: string[] } | undefined {
  const block = sysctl([...PROCESS_ARGUMENTS, pid], MAX_ARGUMENT_BYTES);
  if (block.length < 4) return undefined;
  // After the count come the program's path, padding, the arguments and the environment.
  const words = block
    .toString("utf8", 4)
    .replace(/^[^\0]*\0+/, "")
    .split("\0");
  const count = block.readInt32LE(0);
  return { argv: words.slice(0, count), variables: words.slice(count) };
}

export function darwinBootId(): string | undefined {
  return sysctl("kern.bootsessionuuid", 64).toString().split("\0")[0] || undefined;
}

/** The percentage of memory that programs can have, as `memory_pressure` prints it. */
export function darwinAvailableMemory(): number | undefined {
  const level = sysctl("kern.memorystatus_level", 4);
  return level.length === 4 ? level.readInt32LE(0) : undefined;
}

/** Empty if the call fails. */
function sysctl(name: number[] | string, room: number): Buffer {
  library ??= require("bun:ffi").dlopen(MAC_STAND_IN ?? "libSystem.B.dylib", {
    sysctl: { args: ["ptr", "u32", "ptr", "ptr", "ptr", "usize"], returns: "int" },
    sysctlbyname: { args: ["ptr", "ptr", "ptr", "ptr", "usize"], returns: "int" },
  }).symbols as NonNullable<typeof library>;
  const [answer, size] = [Buffer.alloc(room), BigUint64Array.of(BigInt(room))];
  const code =
    typeof name === "string"
      ? library.sysctlbyname(Buffer.from(`${name}\0`), answer, size, null, 0)
      : library.sysctl(Int32Array.from(name), name.length, answer, size, null, 0);
  return answer.subarray(0, code === 0 ? Number(size[0]) : 0);
}
