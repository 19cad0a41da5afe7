import { existsSync, mkdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { listFolder } from "../../lib/core/files.ts";
import { EXECUTABLES } from "../../lib/core/paths.ts";
import { type BuildKind, build } from "../../scripts/build.ts";

export const CHECKOUT = join(import.meta.dir, "../..");

const BUILDS = join(CHECKOUT, ".tools/builds");
const SOURCES = ["{bin,lib}/**", "scripts/{build.ts,multicall.ts}", "{package.json,bun.lock}"];
const KEEP_UNUSED_MS = 10 * 60_000;

let source: string | undefined;

/** Machine code takes long to compile, so only test/e2e and the soak run on it, with TEST_BUILD=machine-code. */
export function kindUnderTest(): BuildKind {
  const isEndToEnd = ["/test/e2e/", "/scripts/soak/"].some((folder) => Bun.main.includes(folder));
  return process.env.TEST_BUILD === "machine-code" && isEndToEnd ? "machine-code" : "bytecode";
}

/** The folder that holds every executable, compiled once for each state of the source. */
export function compiledKit(kind: BuildKind = kindUnderTest()): string {
  source ??= sourceHash();
  const folder = join(BUILDS, `${kind}-${source}`);
  if (!existsSync(folder)) compileInto(folder, kind);
  utimesSync(folder, new Date(), new Date());
  return folder;
}

function sourceHash(): string {
  const files = SOURCES.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync({ cwd: CHECKOUT, dot: true })]);
  const stamps = files.sort().map((file) => `${file}:${statSync(join(CHECKOUT, file)).mtimeMs}`);
  return Bun.hash([Bun.version, ...stamps].join()).toString(36);
}

function compileInto(folder: string, kind: BuildKind): void {
  for (const old of listFolder(BUILDS).map((name) => join(BUILDS, name))) {
    const lastUsed = statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - lastUsed > KEEP_UNUSED_MS) rmSync(old, { recursive: true, force: true });
  }
  makeOnce(folder, (draft) => build("scripts/multicall.ts", EXECUTABLES, draft, { kind }));
}

/** Has `make` write a file or a folder, unless it exists, and puts it in place whole. */
export function makeOnce(path: string, make: (draft: string) => void): string {
  if (existsSync(path)) return path;
  const draft = `${path}-${process.pid}`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    make(draft);
    renameSync(draft, path);
  } catch (error) {
    // Another test process may have finished first.
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return path;
}
