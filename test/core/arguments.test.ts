import { expect, test } from "bun:test";
import { parseInvocation } from "../../lib/core/cli.ts";

const args = {
  first: { type: "positional" },
  second: { type: "positional", required: false },
  third: { type: "positional", default: "three" },
  "max-age": { type: "string", default: "0" },
  tone: { type: "enum", options: ["warm", "dry"] as string[], default: "dry" },
  loud: { type: "boolean", alias: "l" },
  tidy: { type: "boolean", default: true },
} as const;

const DEFAULTS = { first: "a", third: "three", "max-age": "0", tone: "dry", tidy: true };

test.each([
  ["a", {}],
  ["a b c d", { second: "b", third: "c" }],
  ["-l a", { loud: true }],
  ["a --loud false --no-tidy", { second: "false", loud: true, tidy: false }],
  ["a --max-age 5 --tone=warm", { "max-age": "5", tone: "warm" }],
])("the line %p gives its values over the defaults", (line, given) => {
  const command = { summary: "", examples: [], args, variadic: true, run: async () => {} };
  expect(parseInvocation(command, line.split(" ")).args).toMatchObject({ ...DEFAULTS, ...given });
});
