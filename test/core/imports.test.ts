// What the lint rules on imports cannot see. Biome's own rule on cycles counts the lazy imports of the tables too.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dir, "../..");
const transpiler = new Bun.Transpiler({ loader: "ts" });
const sources = [...new Bun.Glob("{bin,lib}/**/*.ts").scanSync(ROOT)].map((file) => ({
  file,
  imports: transpiler.scanImports(readFileSync(join(ROOT, file), "utf8").replace(/^#!.*/, "")),
}));

function importsOfKind(wanted: Bun.ImportKind) {
  return new Map(
    sources.map(({ file, imports }) => [
      file,
      imports
        .filter(({ kind, path }) => kind === wanted && path.startsWith("."))
        .map(({ path }) => join(dirname(file), path)),
    ]),
  );
}

test("no modules need each other in order to load", () => {
  const graph = importsOfKind("import-statement");
  const visited = new Set<string>();
  const cyclesFrom = (file: string, trail: string[]): string[] => {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(" → ")];
    if (visited.has(file)) return [];
    visited.add(file);
    return (graph.get(file) ?? []).flatMap((next) => cyclesFrom(next, [...trail, file]));
  };
  expect(graph.get("bin/cswap.ts")).toContain("lib/app/start/start.ts");
  expect(sources.flatMap(({ file }) => cyclesFrom(file, []))).toEqual([]);
});

test("require() never leaves its own folder", () => {
  const required = [...importsOfKind("require-call")].flatMap(([file, targets]) =>
    targets.map((target) => ({ file, target })),
  );
  expect(required.filter(({ file, target }) => dirname(file) !== dirname(target))).toEqual([]);
});
