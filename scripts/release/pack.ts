// Makes the files of a release.
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { formatJson } from "../../lib/core/json.ts";
import {
  CHECKSUMS,
  type Platform,
  releaseFileName,
  sha256Of,
  UPDATE_ADDRESS,
} from "../../lib/features/update/checksums.ts";
import { thirdPartyNotices } from "./notices.ts";

export type Release = {
  checkout: string;
  version: string;
  /** The folder that the files go in. */
  out: string;
  /** Where this release and later ones will be served. */
  url?: string;
  /** 0 stores the files without compressing them. */
  gzipLevel: 0 | 6;
};

/** All that it takes to build overkit. */
export const BUILD_INPUTS = [
  "bin",
  "lib",
  "scripts",
  "build.ts",
  "install.sh",
  "package.json",
  "bun.lock",
  "bunfig.toml",
  "patches",
  "tsconfig.json",
];

export function packArchive(release: Release, target: Platform, program: string): Promise<string> {
  return pack(release, target, `overkit-${release.version}-${target}`, async (folder) => {
    await copyInstaller(release, ["install.sh", "LICENSE", "docs"], folder);
    await Bun.write(join(folder, "THIRD-PARTY-NOTICES"), thirdPartyNotices());
    copyProgram(program, join(folder, "overkit"));
  });
}

/** One package serves every system, because it holds the source. It has no dependency and no install script. */
export function packNpm(release: Release): Promise<string> {
  const { checkout, version } = release;
  return pack(release, "npm", "package", async (folder) => {
    const { name, description, license } = await Bun.file(join(checkout, "package.json")).json();
    const manifest = { name, version, description, license, bin: { overkit: "overkit" }, os: ["darwin", "linux"] };
    await copyInstaller(release, BUILD_INPUTS, join(folder, "source"));
    await Bun.write(join(folder, "package.json"), `${formatJson(manifest)}\n`);
    cpSync(join(checkout, "LICENSE"), join(folder, "LICENSE"));
    cpSync(join(checkout, "docs/install.md"), join(folder, "README.md"));
    copyProgram(join(checkout, "scripts/release/npm-command.sh"), join(folder, "overkit"));
  });
}

export async function writeChecksums(out: string): Promise<void> {
  const names = readdirSync(out).filter((name) => /^overkit-.*gz$/.test(name));
  const lines = await Promise.all(names.sort().map(async (name) => `${await sha256Of(join(out, name))}  ${name}\n`));
  await Bun.write(join(out, CHECKSUMS), lines.join(""));
}

async function copyInstaller({ checkout, url }: Release, names: string[], folder: string): Promise<void> {
  for (const name of names) cpSync(join(checkout, name), join(folder, name), { recursive: true });
  if (url) await Bun.write(join(folder, UPDATE_ADDRESS), `${url}\n`);
}

function copyProgram(from: string, to: string): void {
  cpSync(from, to);
  chmodSync(to, 0o755);
}

async function pack(
  { out, version, gzipLevel }: Release,
  flavour: Platform | "npm",
  top: string,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  mkdirSync(out, { recursive: true });
  const stage = mkdtempSync(join(out, ".stage-"));
  const file = join(out, releaseFileName(version, flavour));
  try {
    await fill(join(stage, top));
    // Without the variable, tar on macOS adds a ._ file for every extended attribute.
    await $`COPYFILE_DISABLE=1 tar -cf ${stage}/all.tar --numeric-owner -C ${stage} ${top}`;
    await Bun.write(file, Bun.gzipSync(await Bun.file(join(stage, "all.tar")).bytes(), { level: gzipLevel }));
    return file;
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}
