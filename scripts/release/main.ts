// bun run release [--url <address>]   the four archives, the npm package and their checksums, in dist/release/
import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { PLATFORMS, type Platform } from "../../lib/features/update/checksums.ts";
import { version } from "../../package.json";
import { build, kindFor } from "../build.ts";
import { packArchive, packNpm, type Release, writeChecksums } from "./pack.ts";

const checkout = join(import.meta.dir, "../..");
const work = join(checkout, ".tools/release");

function runtimePackage(target: Platform): string {
  return `@oven/bun-${target.replace("arm64", "aarch64")}`;
}

// Left to itself, Bun would download each runtime without regard to the registry that this machine is set up for.
async function fetchRuntimes(): Promise<void> {
  await Bun.write(join(work, "package.json"), "{}");
  const packages = PLATFORMS.map((target) => `${runtimePackage(target)}@${Bun.version}`);
  await $`${process.execPath} add --ignore-scripts ${["--os=*", "--cpu=*"]} ${packages}`.cwd(work);
}

async function makeRelease(release: Release): Promise<void> {
  rmSync(release.out, { recursive: true, force: true });
  await fetchRuntimes();
  for (const target of PLATFORMS) {
    const runtime = join(work, "node_modules", runtimePackage(target), "bin/bun");
    const kind = kindFor(target);
    // Machine code can go only into the runtime that compiles it.
    const flags = kind === "bytecode" ? [`--target=bun-${target}`, `--compile-executable-path=${runtime}`] : [];
    build("scripts/multicall.ts", ["overkit"], work, { kind, flags });
    console.log(await packArchive(release, target, join(work, "overkit")));
  }
  console.log(await packNpm(release));
  await writeChecksums(release.out);
}

const { url } = parseArgs({ options: { url: { type: "string" } } }).values;
if (url !== undefined && URL.parse(url)?.protocol !== "https:") {
  console.error(`--url takes an https address, not "${url}".`);
  process.exit(2);
}
try {
  await makeRelease({ checkout, version, out: join(checkout, "dist/release"), url, gzipLevel: 6 });
} finally {
  rmSync(work, { recursive: true, force: true });
}
