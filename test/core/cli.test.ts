import { afterAll, expect, test } from "bun:test";
import { runCli } from "../../lib/core/cli.ts";
import { defineCommand, JSON_FLAG } from "../../lib/core/command.ts";
import { KitError } from "../../lib/core/errors.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

const box = new Sandbox({ kit: false });
afterAll(() => box[Symbol.asyncDispose]());

const greet = defineCommand({
  summary: "Greet someone",
  examples: ["tool greet ann"],
  passthrough: true,
  args: {
    name: { type: "positional", required: true },
    "dry-run": { type: "boolean", alias: "n" },
    tone: { type: "enum", options: ["warm", "dry"] },
    ...JSON_FLAG,
  },
  async run(ctx, { args, rest }) {
    if (args.name === "nobody") throw new KitError("ValidationError", "No such person.", "Name another.");
    if (args.name === "ghost") {
      throw new KitError("ValidationError", "That person has left the building.", "Run: tool greet ann --tone warm");
    }
    if (args.name === "bug") throw new Error("choked on sk-ant-oat01-canary-canary");
    await ctx.print(JSON.stringify([args.name, args["dry-run"] ?? false, rest]));
    return rest.length;
  },
});

async function tool(line: string, overrides = {}) {
  const ctx = contextIn(box, overrides);
  const group = { summary: "A tool", examples: [], verbs: { greet: async () => ({ default: greet }) } };
  const code = await runCli(ctx, "tool", group, line.split(" "));
  return { code, stdout: ctx.stdout, stderr: ctx.stderr };
}

test.each([
  ["greet ann --dry-rn", "--dry-rn"],
  ["greet ann bob", "bob"],
  ["greet", "NAME"],
  ["greet ann --tone", "--tone"],
  ["greet ann --tone loud", "loud"],
  ["greet ann --dry-run=no", "--dry-run"],
  ["constructor", "constructor"],
])("%s is refused without running, and the error names %s", async (line, culprit) => {
  expect(await tool(line)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(culprit) });
});

test("words after -- reach the command unparsed", async () => {
  expect(await tool("greet -n ann -- --help --json")).toMatchObject({
    code: 2,
    stdout: '["ann",true,["--help","--json"]]\n',
  });
});

test("--help prints plain text instead of running the command", async () => {
  for (const line of ["greet nobody --help", "help greet"]) {
    const { code, stdout } = await tool(line);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^Greet someone[\s\S]*--tone[\s\S]*tool greet ann\n$/)]);
    expect(stdout).not.toContain("\x1b");
  }
});

test("a failure gives its fix on stderr, or as JSON on stdout", async () => {
  expect(await tool("greet nobody")).toEqual({ code: 1, stdout: "", stderr: "tool: No such person. Name another.\n" });
  expect(JSON.parse((await tool("greet nobody --json")).stdout).error.type).toBe("ValidationError");
});

test("a bug's message is shown without the token in it, and its stack is only logged", async () => {
  const { code, stderr } = await tool("greet bug");
  expect([code, stderr]).toEqual([1, expect.stringContaining("choked on [secret]")]);
  expect(stderr).not.toMatch(/canary-canary|\n\s+at /);
  expect(box.read(".local/share/overkit/failures.jsonl")).toMatch(/choked on \[secret\].*cli\.test\.ts/);
});

test("an error is wrapped only for a terminal, with its command kept whole", async () => {
  const inTerminal = await tool("greet ghost", { columns: () => 24, isTerminal: () => true });
  expect(inTerminal.stderr).toBe("tool: That person has\nleft the building.\nRun:\ntool greet ann --tone warm\n");
  const inLog = await tool("greet ghost", { columns: () => 24 });
  expect(inLog.stderr).toBe("tool: That person has left the building. Run: tool greet ann --tone warm\n");
});
