// Claude Code 2.1.358 records installed plugins by absolute path, and compares those paths as text.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { leadsTo, readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson, parseJsonObject } from "../../core/json.ts";

const REGISTRIES = ["installed_plugins.json", "known_marketplaces.json"];
const PATH_KEYS = ["installPath", "installLocation"];

const Installs = v.fallback(v.array(v.object({ installPath: v.string() })), []);
const Installed = v.object({ plugins: v.record(v.string(), Installs) });

const place = v.optional(v.string());
const Marketplaces = v.record(v.string(), v.object({ source: v.object({ repo: place, url: place, path: place }) }));

/** What `claude plugin marketplace add` takes for the marketplace of a "plugin@marketplace", if this folder knows it. */
export function marketplaceOf(folder: string, plugin: string): string | undefined {
  const known = parseJson(Marketplaces, readText(join(folder, "known_marketplaces.json")));
  const source = known?.[plugin.slice(plugin.lastIndexOf("@") + 1)]?.source;
  return source?.repo ?? source?.url ?? source?.path;
}

/** The installations of each "plugin@marketplace". */
export function installedPlugins(folder: string): Record<string, v.InferOutput<typeof Installs>> {
  return parseJson(Installed, readText(join(folder, "installed_plugins.json")))?.plugins ?? {};
}

export function registryPaths(folder: string): string[] {
  return REGISTRIES.map((name) => join(folder, name));
}

/** The registry files that call this folder by another name, as a link to it in some other profile leaves them. */
export function misnamingRegistries(folder: string): string[] {
  return registryPaths(folder).filter(
    (path) => !Bun.deepEquals(parseJsonObject(readText(path)), renamed(path, folder)),
  );
}

export function renameInRegistries(folder: string): void {
  for (const path of misnamingRegistries(folder)) writeAtomic(path, formatJson(renamed(path, folder)));
}

function renamed(path: string, folder: string): unknown {
  const registry = parseJsonObject(readText(path));
  const rename = (key: string, value: unknown): unknown => {
    if (!PATH_KEYS.includes(key) || typeof value !== "string") return value;
    const [, prefix = "", rest = ""] = /^(.*?\/plugins)(\/(?:cache|marketplaces)\/.*)$/.exec(value) ?? [];
    const isOurs = leadsTo(prefix, folder) || (rest !== "" && !existsSync(value) && existsSync(folder + rest));
    return isOurs ? folder + rest : value;
  };
  return registry && JSON.parse(JSON.stringify(registry), rename);
}
