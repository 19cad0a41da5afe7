import { existsSync, readSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describeError, errorCode, expectedError, unlessCode, unlessItFails } from "./errors.ts";
import { reportBug } from "./failures.ts";
import { type Executable, installedExecutable, type Paths } from "./paths.ts";
import { findPaths } from "./place.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Everything a command knows of the outside world. Tests build their own. */
export type Context = {
  env: Environment;
  paths: Paths;
  cwd: string;
  pid: number;
  platform: NodeJS.Platform;
  /** The running file: the compiled executable, or Bun for a script run from source. */
  executable: string;
  /** The command that starts another of overkit's executables. */
  commandFor(name: Executable): string[];
  now(): number;
  /** The standard input, as `readStream` gives it. */
  stdin(maxBytes: number, options?: ReadOptions): Promise<string>;
  /** Writes a result, and a line end, to stdout. */
  print(text: string): Promise<void>;
  /** Writes a notice, and a line end, to stderr. */
  notice(text: string): Promise<void>;
  isTerminal(stream: "stdin" | "stdout" | "stderr"): boolean;
  /** The width to fit results into; infinite in a pipe. */
  columns(): number;
};

type ReadOptions = {
  /** Bytes that are not UTF-8 throw. */
  fatal?: boolean;
  /** A whole JSON object ends the input, because a wrapper around a hook or the statusline may never close it. */
  isJson?: boolean;
};

export type Main = (ctx: Context, argv: string[]) => Promise<number>;

/** The tests run the macOS branches on Linux by naming a library that stands in for the system's. */
export const MAC_STAND_IN = process.env.OVERKIT_MAC_STAND_IN;
export const PLATFORM: NodeJS.Platform = MAC_STAND_IN ? "darwin" : process.platform;

const DESCRIPTORS = { stdin: 0, stdout: 1, stderr: 2 } as const;

/** Runs `main` on this process's own context, and exits with its code. */
export async function runMain(main: Main): Promise<never> {
  if (!process.env.HOME) {
    await writeLine(Bun.stderr, "HOME is not set, so there is no telling whose logins to use. Set it and try again.");
    process.exit(1);
  }
  let ctx: Context | undefined;
  // Bun would print a stack trace, and lines of the source.
  const crash = async (error: unknown): Promise<never> => {
    const text = ctx && !expectedError(error) ? await reportBug(ctx, invokedName(), error) : describeError(error);
    await writeLine(Bun.stderr, `${invokedName()}: ${text}`);
    process.exit(1);
  };
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    // The dashboard listens too, and has the terminal to restore first.
    process.on(event, (error) => process.listenerCount(event) === 1 && crash(error));
  }
  try {
    ctx = processContext(process.env.HOME);
    process.exit(await main(ctx, process.argv.slice(2)));
  } catch (error) {
    return await crash(error);
  }
}

// Merely reading process.stdout or process.stdin costs 3 to 5 ms in Bun 1.5, as much as a whole hook may take.
function processContext(home: string): Context {
  const isTerminal: Context["isTerminal"] = (stream) => require("node:tty").isatty(DESCRIPTORS[stream]);
  const paths = findPaths(home, process.env);
  return {
    env: process.env,
    paths,
    get cwd(): string {
      return process.cwd();
    },
    pid: process.pid,
    platform: PLATFORM,
    executable: process.execPath,
    commandFor: (name) =>
      Bun.isStandaloneExecutable
        ? [siblingExecutable(paths, name)]
        : [process.execPath, join(dirname(Bun.main), `${name}.ts`)],
    now: Date.now,
    stdin: (maxBytes, options) => readStream(DESCRIPTORS.stdin, maxBytes, options),
    print: (text) => writeLine(Bun.stdout, text),
    notice: (text) => writeLine(Bun.stderr, text),
    isTerminal,
    columns: () => Number(process.env.COLUMNS) || (isTerminal("stdout") && process.stdout.columns) || Infinity,
  };
}

// In ~/.local/bin the name may be another program's, such as claude-swap's cswap.
function siblingExecutable(paths: Paths, name: Executable): string {
  const folder = dirname(process.execPath);
  const installed = installedExecutable(paths, name);
  const isSharedFolder = existsSync(paths.bin) && realpathSync(paths.bin) === folder;
  return isSharedFolder && existsSync(installed) ? installed : join(folder, name);
}

/** The name this process was started under, which survives hard links, symlinks and `sh -c`. */
export function invokedName(): string {
  return basename(process.argv0);
}

/** An open file's text. It stops reading once it has more than `maxBytes`. */
export async function readStream(descriptor: number, maxBytes: number, options?: ReadOptions): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let chunk = await readChunk(descriptor); chunk.length > 0; chunk = await readChunk(descriptor)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
    const mayBeWhole = options?.isJson && /}\s*$/.test(String.fromCharCode(...chunk.subarray(-16)));
    const text = mayBeWhole && new TextDecoder().decode(Bun.concatArrayBuffers(chunks));
    if (text && unlessItFails(() => JSON.parse(text))) return text;
  }
  // Input that was cut short may end in the middle of a character, and must still be seen to be too long.
  const decoding = size > maxBytes ? { ignoreBOM: true } : { fatal: options?.fatal ?? false };
  return new TextDecoder("utf-8", decoding).decode(Bun.concatArrayBuffers(chunks));
}

// A stream would start three threads, which costs each hook and render a millisecond.
async function readChunk(descriptor: number): Promise<Uint8Array> {
  const buffer = new Uint8Array(64 * 1024);
  for (; ; await Bun.sleep(5)) {
    // Another process that shares the pipe or the terminal may have made it non-blocking.
    const count = unlessCode(["EAGAIN"], () => readSync(descriptor, buffer));
    if (count !== undefined) return buffer.slice(0, count);
  }
}

async function writeLine(stream: Bun.BunFile, text: string): Promise<void> {
  try {
    await Bun.write(stream, `${text}\n`);
  } catch (error) {
    // The reader has seen enough, as in `cswap list | head -1`.
    if (errorCode(error) !== "EPIPE") throw error;
  }
}
