import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dir, "..");

/** In each list, a folder may import only from those before it. */
const ORDER = {
  "": ["lib", "bin", "test", "scripts"],
  lib: ["assets", "core", "os", "clients", "accounts", "services", "features", "views", "app"],
  "lib/clients": ["claude", "codex", "openclaw"],
  "lib/accounts": ["logins", "usage", "routing", "forecast"],
  "lib/services": ["installer", "scheduler", "remote", "launch", "runner", "clone"],
  "lib/features": [
    "spend",
    "guards",
    "tokens",
    "update",
    "artifacts",
    "projects",
    "swap",
    "handoff",
    "subagents",
    "overnight",
    "plan",
    "fleet",
  ],
  "lib/views": ["statusline", "dashboard"],
  "lib/app": [
    "settings",
    "completions",
    "install",
    "start",
    "migrate",
    "doctor",
    "tasks",
    "statusline",
    "launch",
    "slash",
    "hooks",
    "remote",
    "workers",
    "commands",
  ],
};

/** This matches static, type, side-effect and lazy imports, and re-exports. */
const IMPORT = /\b(?:from|import|require)\s*\(?\s*"(\.\.?\/[^"]+)"/g;

/** Names the folder in which two paths part, and the child that each goes into. A folder's own files are its child ".". */
function fork(file, target) {
  const [from, to] = [file, target].map((path) => [...dirname(path).split("/"), "."]);
  const depth = from.findIndex((name, index) => name !== to[index]);
  return depth < 0 ? [] : [{ parent: from.slice(0, depth).join("/"), from: from[depth], to: to[depth] }];
}

/** Lists the imports that go against the order, or that close a cycle of folders for which no order is given. */
function wrongImports(sources) {
  const edges = Object.entries(sources).flatMap(([file, text]) =>
    [...text.matchAll(IMPORT)].flatMap(([, path]) => {
      const target = join(dirname(file), path);
      return fork(file, target).map((edge) => ({ ...edge, text: `${file} -> ${target}` }));
    }),
  );
  const byFolder = Map.groupBy(edges, ({ parent, from }) => `${parent}/${from}`);
  const isWrong = ({ parent, from, to }) => {
    const order = ORDER[parent] ?? [];
    if (order.includes(from) && order.includes(to)) return order.indexOf(to) > order.indexOf(from);
    const reached = new Set([to]);
    for (const name of reached) for (const edge of byFolder.get(`${parent}/${name}`) ?? []) reached.add(edge.to);
    return reached.has(from);
  };
  return [...new Set(edges.filter(isWrong).map(({ text }) => text))].sort();
}

const paths = [...new Bun.Glob("{bin,lib,scripts}/**/*.{ts,tsx,js}").scanSync(ROOT)];
const sources = Object.fromEntries(paths.map((path) => [path, readFileSync(join(ROOT, path), "utf8")]));

test("imports between folders point one way", () => {
  expect(wrongImports(sources)).toEqual([]);
});

test("every folder at the top of lib has a place in the order", () => {
  const folders = paths.filter((path) => path.startsWith("lib/")).map((path) => path.split("/")[1]);
  expect([...new Set(folders)].sort()).toEqual(ORDER.lib.toSorted());
});

test.each([
  ["a static import from a higher layer", { "lib/core/a.ts": 'import { b } from "../os/b.ts";' }],
  ["a type import from a later feature", { "lib/features/spend/a.ts": 'import type { B } from "../swap/b.ts";' }],
  ["a lazy import from a higher layer", { "lib/os/a.ts": 'await import(\n"../app/hooks/b.ts");' }],
  ["an import from scripts into lib", { "lib/app/hooks/a.ts": 'import "../../../scripts/b.ts";' }],
  [
    "a folder and its subfolder that use each other",
    { "lib/os/a.ts": 'import "./x/b.ts";', "lib/os/x/b.ts": 'import "../c.ts";' },
  ],
  [
    "a cycle of three folders",
    {
      "lib/os/x/a.ts": 'import "../y/a.ts";',
      "lib/os/y/a.ts": 'import "../z/a.ts";',
      "lib/os/z/a.ts": 'import "../x/b.ts";',
    },
  ],
])("the check finds %s", (_, example) => {
  expect(wrongImports(example)).toHaveLength(Object.keys(example).length);
});
