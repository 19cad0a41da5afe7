import { expect, test } from "bun:test";
import { join } from "node:path";
import { packageText } from "../../features/handoff/helpers.ts";
import { compiledKit } from "../../support/build.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { examined } from "../doctor/helpers.ts";
import { PROGRAM, snapshot } from "./helpers.ts";

const INSTALL = [join(compiledKit(), "overkit"), "install"];
const MINE = "Prefer small commits.\n";
const guardOf = async (box) => (await box.succeed(["overkit", "config", "get", "guards.routing"])).trim();

function machine() {
  const box = new Sandbox({ kit: false });
  logIn(box, box.service.addAccount("ann"));
  box.write(".claude/CLAUDE.md", MINE);
  return box;
}

test("without a terminal, only a flag adds a part, which then stays until another takes it away", async () => {
  await using box = machine();
  expect(await box.succeed([...INSTALL, "--alias", "work"])).toContain("It is called work.");
  expect([box.read(".claude/CLAUDE.md"), box.exists(".codex"), await guardOf(box)]).toEqual([MINE, false, "false"]);

  const handoff = await box.succeed(["overkit", "handoff", "save", "codex"], { stdin: packageText("the heron") });
  expect(handoff).toContain("First run: overkit install --codex");

  const report = await box.succeed([...INSTALL, "--policy", "--codex"]);
  const edited = [".claude/CLAUDE.md", ".codex/AGENTS.md", ".codex/hooks.json", ".codex/config.toml"];
  for (const file of [...edited, ".config/overkit/config.toml"]) expect(report).toContain(`~/${file}`);
  expect(await box.succeed(INSTALL)).toContain("Nothing to change");
  expect([await guardOf(box), await examined(box, "Codex")]).toEqual(["true", []]);

  await box.succeed([...INSTALL, "--no-policy", "--no-statusline"]);
  expect([box.read(".claude/CLAUDE.md"), await guardOf(box)]).toEqual([MINE, "false"]);
  expect([box.exists(".codex/AGENTS.md"), box.exists(".codex/hooks.json")]).toEqual([false, true]);
  await box.succeed([...INSTALL, "--no-codex"]);
  expect(await box.succeed(INSTALL)).toContain("Nothing to change");
  expect([box.exists(".codex/hooks.json"), box.exists(".claude/settings.json")]).toEqual([false, false]);
});

test("a terminal is asked each question once, and cancelling changes nothing", async () => {
  await using box = machine();
  box.writeJson(".claude/settings.json", { statusLine: { type: "command", command: "echo mine" } });
  box.write(".codex/config.toml", "");
  const before = snapshot(box, ".", /^\.local\/share|^\.local$/);
  const cancelled = box.terminal(INSTALL);
  await cancelled.waitForScreen("Only mine");
  cancelled.type("\x03");
  expect([await cancelled.exitCode(), snapshot(box, ".", /^\.local\/share|^\.local$/)]).toEqual([1, before]);

  const terminal = box.terminal(INSTALL, { rows: 60 });
  for (const [question, keys] of [
    ["Only mine", "\r"],
    ["cheaper models", "y"],
    ["Set up Codex", "n"],
    ["A short name", "my work\r"],
    [/cannot be an alias.*A short name/s, "work\r"],
  ] as const) {
    await terminal.waitForScreen(question);
    terminal.type(keys);
  }
  expect(await terminal.exitCode()).toBe(0);
  expect(box.read(".claude/CLAUDE.md")).toContain("ULTRACODE.md");
  expect(box.readJson(".claude/settings.json").statusLine.command).toBe("echo mine");
  expect(box.exists(".codex/hooks.json")).toBe(false);
  expect(await box.succeed(["cswap", "alias"])).toMatch(/1 +work +ann@/);

  const again = box.terminal(INSTALL, { rows: 60 });
  await again.waitForScreen("Nothing to change");
  expect(await again.exitCode()).toBe(0);
});

test("an upgrade from 0.1.0, which recorded no answers, keeps the optional parts", async () => {
  await using box = machine();
  await box.succeed([...INSTALL, "--policy", "--codex"]);
  const manifest = `${PROGRAM}/manifest.json`;
  box.writeJson(manifest, { ...box.readJson(manifest), answers: undefined });
  box.write(".config/overkit/config.toml", "");
  expect(await box.succeed(INSTALL)).toContain("Nothing to change");
  expect([await guardOf(box), box.readJson(manifest).answers]).toEqual(["true", { policy: true, codex: true }]);
});
