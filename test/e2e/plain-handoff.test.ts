import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { codexWith } from "../accounts/codex/setup.ts";
import { install } from "../app/install/helpers.ts";
import { installedBox } from "../features/handoff/helpers.ts";
import { openClaude } from "../support/claude.ts";
import { CodexTerminal } from "../support/codex.ts";
import { Sandbox } from "../support/sandbox.ts";
import { waitFor } from "../support/wait.ts";

const filesIn = (box: Sandbox, pattern: string) =>
  [...new Bun.Glob(pattern).scanSync({ cwd: box.home, dot: true, absolute: true })]
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
const packages = (box: Sandbox) => filesIn(box, ".local/share/overkit/handoffs/**/*.md");

test("a plain package of Claude Code's holds a command and a mid-turn message, but no rewound request", async () => {
  await using box = await installedBox();
  box.write(".claude/commands/build.md", "Do this with care: $ARGUMENTS");
  const claude = await openClaude(box, { args: ["--allowedTools", "Bash"] });
  const replies = [
    { tools: [{ name: "Bash", input: { command: "touch begun; until [ -e go ]; do sleep .1; done" } }] },
  ];
  box.service.script = () => replies.shift();
  await claude.submit("/build an orchard report");
  await waitFor(() => box.exists("project/begun"));
  await claude.submit("Leave the plums alone");
  await waitFor(() => filesIn(box, ".claude/projects/*/*.jsonl").includes('"enqueue"'));
  box.write("project/go", "");
  await claude.waitForScreen("Reply from");
  await claude.ask("Drop the figs");

  await claude.submit("/rewind");
  await claude.waitForScreen("Restore the code");
  claude.press("up");
  await claude.waitForScreen(/Restore the code.*❯ Drop the figs/s);
  claude.press("enter");
  await claude.waitForScreen("1. Restore conversation");
  claude.press("enter");
  await claude.waitForScreen(/─\n❯\sDrop the figs/);
  claude.type("\x15");
  await claude.waitUntil(() => !claude.screen().includes("Drop the figs"), "an empty prompt");
  await claude.submit("/handoff plain");
  await claude.waitForScreen("Saved the plain handoff");

  expect(packages(box)).toContain("> /build an orchard report");
  expect(packages(box)).toContain("> Leave the plums alone");
  expect(packages(box)).not.toContain("figs");
});

test("a plain package of Codex's follows the thread back past a rewind", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  await install(box);
  const codex = new CodexTerminal(box, service);
  await codex.trustHooks();
  await codex.ask("Tidy the orchard");
  await codex.ask("Drop the figs");
  await codex.rewind();
  await codex.ask("Rename the pears");
  await codex.send("$handoff plain");
  await codex.waitForScreen("Saved the handoff");

  expect(packages(box)).toMatch(/> Tidy the orchard.*> Rename the pears/s);
  expect(packages(box)).not.toContain("figs");
});
