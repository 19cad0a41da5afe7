// Throwaway homes. The executables are linked in rather than installed, so no scheduler or shell is touched.
import { linkSync, mkdirSync, mkdtempSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Tools } from "../../test/support/tools.ts";
import { runOnce } from "./measure.ts";
import type { Bench } from "./suite.ts";

export type Home = {
  dir: string;
  /** overkit's data folder. */
  data: string;
  env: Record<string, string>;
  /** The path of one of overkit's executables. */
  bin(name: string): string;
};

// Claude Code is not among them, so nothing that is measured can start it.
const PROGRAMS = ["git", "node", "sh"];

/** A home with the executables and that many accounts, named acct1, acct2…, each with fresh usage. The first is live. */
export async function makeHome(bench: Bench, accounts: number): Promise<Home> {
  const dir = mkdtempSync(join(bench.scratch, "home-"));
  const bin = (name: string): string => join(dir, ".local/bin", name);
  mkdirSync(bin(""), { recursive: true });
  for (const name of readdirSync(bench.dist)) linkSync(join(bench.dist, name), bin(name));
  for (const name of PROGRAMS) {
    const path = Bun.which(name);
    if (path) symlinkSync(path, bin(name));
  }
  const env = {
    HOME: dir,
    PATH: bin(""),
    TMPDIR: dir,
    USER: "bench",
    LANG: "C.UTF-8",
    COLUMNS: "160",
    HTTP_PROXY: bench.deadProxy,
    HTTPS_PROXY: bench.deadProxy,
    NODE_USE_ENV_PROXY: "1",
    GIT_CONFIG_NOSYSTEM: "1",
    ...(process.platform === "darwin" && { OVERKIT_SECURITY: standInKeychain(dir) }),
  };
  await runOnce({ command: [process.execPath, join(import.meta.dir, "seed-accounts.ts"), String(accounts)], env });
  return { dir, data: join(dir, ".local/share/overkit"), env, bin };
}

// A Mac's own keychain must stay out of reach.
function standInKeychain(dir: string): string {
  return new Tools(join(dir, "stand-ins"), join(dir, "stand-ins/state")).path("security");
}
