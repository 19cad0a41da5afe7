// The released 0.1.0, taken from the git history and kept under .tools.
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, makeOnce } from "./build.ts";

const COMMIT = "fff3cbe";
const FOLDER = join(CHECKOUT, ".tools/releases", COMMIT);

/** The folder that holds its source and manual. */
export function releasedSource(): string {
  return makeOnce(join(FOLDER, "source"), (draft) => {
    const archive = run(["git", "archive", COMMIT], CHECKOUT);
    mkdirSync(draft, { recursive: true });
    run(["tar", "-x"], draft, archive);
  });
}

/** The folder that holds its executables, built by its own script with this checkout's packages. */
export function releasedKit(): string {
  return makeOnce(join(FOLDER, `bun-${Bun.version}`), (draft) => {
    run([process.execPath, "scripts/build.ts"], releasedSource());
    renameSync(join(releasedSource(), "dist"), draft);
  });
}

function run(argv: string[], cwd: string, stdin?: Uint8Array): Uint8Array {
  const result = Bun.spawnSync(argv, { cwd, stdin, env: { PATH: process.env.PATH, OVERKIT_BYTECODE: "1" } });
  if (result.success) return result.stdout;
  throw new Error(`${argv.join(" ")} failed. In a shallow clone, run: git fetch --unshallow\n${result.stderr}`);
}
