import type { Context, Environment } from "./context.ts";
import { errorCode, KitError } from "./errors.ts";
import type { Executable } from "./paths.ts";
import { oneLine } from "./text.ts";

export type Launch = { env?: Environment; cwd?: string };
/** Bun closes every descriptor past stderr in a child, unless it is named in `descriptors`. */
export type AttachedLaunch = Launch & { descriptors?: number[] };
/** A `detached` command has no controlling terminal to ask questions on. */
export type RunOptions = Launch & {
  stdin?: string;
  timeoutMs: number;
  maxBytes?: number;
  detached?: boolean;
  /** Asked at the deadline. On false, the command gets as long again. */
  mayKill?(): boolean;
};
export type RunResult = { code: number; stdout: string; stderr: string; timedOut: boolean };

/** Ctrl+C, a plain `kill`, and a terminal that has closed. */
export const STOP_SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

const DEFAULT_MAX_BYTES = 64 * 1024 * 1024;

export function findProgram(ctx: Context, name: string): string | undefined {
  return Bun.which(name, { PATH: ctx.env.PATH ?? "" }) ?? undefined;
}

/** `Bun.spawn` with the context's environment, which Bun would otherwise take from the real process. */
export function spawn<
  const In extends Bun.Spawn.Writable = "ignore",
  const Out extends Bun.Spawn.Readable = "pipe",
  const Err extends Bun.Spawn.Readable = "inherit",
>(ctx: Context, command: string[], options: Bun.Spawn.SpawnOptions<In, Out, Err> = {}): Bun.Subprocess<In, Out, Err> {
  try {
    return Bun.spawn(command, { ...options, env: options.env ?? ctx.env });
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
    throw new KitError("ProcessError", `Could not start ${command[0]}: it, or its working folder, does not exist.`);
  }
}

/** Runs a command to its end and collects its output. Past the deadline or `maxBytes` it is killed. */
export async function run(ctx: Context, command: string[], options: RunOptions): Promise<RunResult> {
  const deadline = new AbortController();
  using _timer = setInterval(() => options.mayKill?.() === false || deadline.abort(), options.timeoutMs);
  const overflow = new AbortController();
  const signal = AbortSignal.any([deadline.signal, overflow.signal]);
  const child = spawn(ctx, command, {
    env: options.env,
    cwd: options.cwd,
    stdin: options.stdin === undefined ? "ignore" : new Blob([options.stdin]),
    stdout: "pipe",
    stderr: "pipe",
    detached: options.detached,
    signal,
    killSignal: "SIGKILL",
  });
  // A grandchild can keep a pipe open, and keep writing, after the child is killed. So reading ends at the limits too.
  const collect = async (stream: ReadableStream<Uint8Array>): Promise<string> => {
    const reader = stream.getReader();
    signal.addEventListener("abort", () => void reader.cancel());
    const chunks: Uint8Array[] = [];
    let size = 0;
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      chunks.push(next.value);
      size += next.value.length;
      if (size > (options.maxBytes ?? DEFAULT_MAX_BYTES)) overflow.abort();
    }
    return Buffer.concat(chunks).toString();
  };
  const [stdout, stderr] = await Promise.all([collect(child.stdout), collect(child.stderr)]);
  return { code: await child.exited, stdout, stderr, timedOut: deadline.signal.aborted };
}

/** The error for a command that had to succeed. Its stdout is left out, since that may be the user's data. */
export function commandError(name: string, { stderr, timedOut, code }: RunResult, fix?: string): KitError {
  const cause = oneLine(stderr).trim() || (timedOut ? "no answer" : `exit code ${code}`);
  return new KitError("ProcessError", `${name} failed (${cause}).`, fix);
}

/** Runs a command on the user's terminal and returns its exit code. Ctrl+C is the command's to handle. */
export async function runAttached(ctx: Context, command: string[], launch: AttachedLaunch = {}): Promise<number> {
  const { descriptors = [], ...rest } = launch;
  const further = Array.from({ length: Math.max(2, ...descriptors) - 2 }, (_, index) =>
    descriptors.includes(index + 3) ? index + 3 : "ignore",
  );
  const child = spawn(ctx, command, { ...rest, stdio: ["inherit", "inherit", "inherit", ...further] });
  using _interrupts = onSignals(["SIGINT", "SIGQUIT"], () => {});
  using _endings = onSignals(["SIGTERM", "SIGHUP"], (signal) => child.kill(signal));
  return await child.exited;
}

/** Starts one of overkit's executables so that it outlives this process and holds none of its pipes. */
export function startInBackground(ctx: Context, name: Executable, args: string[], launch: Launch = {}): Bun.Subprocess {
  const child = spawn(ctx, [...ctx.commandFor(name), ...args], {
    cwd: ctx.paths.home,
    ...launch,
    detached: true,
    stdio: ["ignore", "ignore", "ignore"],
  });
  child.unref();
  return child;
}

/** Handles these signals, instead of dying of them, until disposed. */
export function onSignals(signals: NodeJS.Signals[], handle: (signal: NodeJS.Signals) => void): Disposable {
  for (const signal of signals) process.on(signal, handle);
  return {
    [Symbol.dispose]: () => {
      for (const signal of signals) process.off(signal, handle);
    },
  };
}
