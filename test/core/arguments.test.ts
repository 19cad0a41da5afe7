import { expect, test } from "bun:test";
import { parseInvocation, parseStrictly } from "../../lib/core/command.ts";

const args = {
  first: { type: "positional" },
  second: { type: "positional", required: false },
  third: { type: "positional", default: "three" },
  "max-age": { type: "string", default: "0" },
  tone: { type: "enum", options: ["warm", "dry"] as string[], default: "dry" },
  loud: { type: "boolean", alias: "l" },
  tidy: { type: "boolean", default: true },
} as const;

test.each(["a", "a b", "a b c", "a b c d", "--loud a", "a --loud false --tidy", "a --loud --loud b"])(
  "the plain line %p is read as the full parser reads it",
  async (line) => {
    const argv = line.split(" ");
    const plain = await parseInvocation({ summary: "", examples: [], args, variadic: true, run: async () => {} }, argv);
    const full = parseStrictly(argv, args).args;
    for (const name of ["_", ...Object.keys(args)]) expect([name, plain.args[name]]).toEqual([name, full[name]]);
  },
);
