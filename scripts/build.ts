// Compiles the executables.
import { linkSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { ensureSigned } from "./signature.ts";

export type BuildKind = "machine-code" | "bytecode";

export type BuildOptions = { kind?: BuildKind; flags?: string[] };

const root = join(import.meta.dir, "..");

const SHARED_FLAGS = [
  "--compile",
  // Bytecode defaults to CommonJS, in which consola cannot start.
  "--format=esm",
  // Without splitting, a dynamic import that is never taken still costs its load time.
  "--splitting",
  "--minify",
  // Hooks run in the user's project, whose .env and bunfig.toml must not reach them.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
  "--disallow-code-generation-from-strings=strict",
  "--compile-exec-argv=--no-warnings",
];

const KIND_FLAGS: Record<BuildKind, string[]> = {
  // Such an executable loads no code from disk.
  "machine-code": ["--aot"],
  bytecode: [
    "--bytecode",
    // Few commands run long enough to repay the JIT, so only a very hot function is compiled. Spend's readers ask for more.
    "--compile-jit-policy=100",
    // A path that is left to run time would be looked up in the user's project.
    "--reject-unresolved",
  ],
};

// A worker thread can start only from a file that was compiled in as an entry.
const EMBEDDED = ["lib/features/spend/reader-thread.ts", "--asset=lib/assets/bb-plugin"];

/** Bun's compiler to machine code is experimental, so it is used only where the tests and the soak have run on it. */
export function kindFor(target = `${process.platform}-${process.arch}`): BuildKind {
  const isProven = [target, `${process.platform}-${process.arch}`].every((system) => system === "linux-x64");
  return isProven && Bun.version === "1.5.0" && !process.env.OVERKIT_BYTECODE ? "machine-code" : "bytecode";
}

export function compile(entry: string, outfile: string, { kind = kindFor(), flags = [] }: BuildOptions = {}): void {
  const options = [...SHARED_FLAGS, ...KIND_FLAGS[kind], ...flags];
  const result = Bun.spawnSync([process.execPath, "build", entry, ...options, "--outfile", outfile], { cwd: root });
  if (!result.success) throw new Error(`Could not compile ${entry}:\n${result.stderr}`);
  const target = flags.find((flag) => flag.startsWith("--target=")) ?? process.platform;
  if (target.includes("darwin")) ensureSigned(resolve(root, outfile));
}

/** Compiles `entry` once and gives it each of `names` in `dist`. A rename leaves a running copy undisturbed. */
export function build(entry: string, names: readonly string[], dist: string, options: BuildOptions = {}): void {
  mkdirSync(dist, { recursive: true });
  const compiled = join(dist, `.compiled-${process.pid}`);
  compile(entry, compiled, { ...options, flags: [...EMBEDDED, ...(options.flags ?? [])] });
  for (const name of names) {
    linkSync(compiled, `${compiled}-${name}`);
    renameSync(`${compiled}-${name}`, join(dist, name));
  }
  rmSync(compiled);
}
