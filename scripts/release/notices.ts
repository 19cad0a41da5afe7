// The licences of the packages that are compiled into the program. Most of them require that a copy goes with it.
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { patchedDependencies } from "../../package.json";

type Manifest = { name: string; version: string; license?: string; dependencies?: Record<string, string> };

const NOTICE_FILE = /^(licen[cs]e|notice|copying|third.?party)/i;
const RUNTIME = `Bun ${Bun.version} (MIT)

The program contains Bun's runtime, which links JavaScriptCore (LGPL-2) and other libraries. Their licences, and how to
link it anew, are at https://bun.com/docs/project/license`;

export function thirdPartyNotices(): string {
  const root = realpathSync(join(import.meta.dir, "../.."));
  const folders = new Set([root]);
  // A loop over a set also visits what is added on the way.
  for (const folder of folders)
    for (const name of Object.keys(manifestIn(folder).dependencies ?? {})) folders.add(findPackage(name, folder));
  folders.delete(root);
  return `${[RUNTIME, ...new Set([...folders].map(noticeOf).sort())].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

function noticeOf(folder: string): string {
  const { name, version, license = "no licence named" } = manifestIn(folder);
  const change = `${name}@${version}` in patchedDependencies ? ", changed by the patch in overkit's source" : "";
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  return [`${name} ${version} (${license})${change}`, ...texts].join("\n\n");
}

function findPackage(name: string, from: string): string {
  const folder = join(from, "node_modules", name);
  if (existsSync(folder)) return realpathSync(folder);
  if (from === dirname(from)) throw new Error(`${name} is not installed. Run: bun install`);
  return findPackage(name, dirname(from));
}

function manifestIn(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
}
