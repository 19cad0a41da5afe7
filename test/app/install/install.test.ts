import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { HOOKS } from "../../../lib/app/install/hooks.ts";
import { EXECUTABLES } from "../../../lib/core/paths.ts";
import { compiledKit } from "../../support/build.ts";
import { askOnce, openClaude } from "../../support/claude.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { cswapJson } from "../commands/cswap/setup.ts";
import { install, link, overkit, PROGRAM, snapshot } from "./helpers.ts";

const SETTINGS = ".claude/settings.json";
const DATA = /^\.local\/share\/overkit/;
const OWN_SETTINGS = `\ufeff{\r
\t// mine\r
\t"statusLine": { "type": "command", "command": "~/mine.sh" },\r
\t"hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "true" }] }] }\r
}`;

function livedIn() {
  const box = new Sandbox({ kit: false });
  link(box, SETTINGS, box.write("dotfiles/settings.json", OWN_SETTINGS, 0o640));
  box.write("dotfiles/zshrc", "alias ll='ls -l'", 0o600);
  link(box, ".zshrc", "dotfiles/zshrc");
  box.write(".config/fish/config.fish", "set -g mine 1\n", 0o664);
  box.write(".claude/skills/handoff/SKILL.md", "my own skill");
  box.write(".local/bin/mine", "#!/bin/sh\n", 0o755);
  return box;
}

test("one uninstall after two installs restores bytes, modes and links", async () => {
  await using box = livedIn();
  const before = snapshot(box);
  expect(await install(box, ["--dry-run"])).toContain("Would add");
  expect(snapshot(box)).toEqual(before);

  expect(await install(box)).toContain("Kept your statusline");
  expect(box.read(SETTINGS)).toBe(OWN_SETTINGS);
  expect(await install(box, ["--statusline"])).toMatch(/settings\.json is not plain JSON.*comment or trailing comma/s);
  const installed = snapshot(box, ".", DATA);
  expect(installed[SETTINGS]).toBe(before[SETTINGS]);
  expect(installed["dotfiles/settings.json"]).toMatch(/^100640 .*\/\/ mine.*bin\/statusline/s);
  const inodes = EXECUTABLES.map((name) => statSync(box.path(".local/bin", name)).ino);
  expect(new Set(inodes)).toEqual(new Set([statSync(box.path(PROGRAM, "bin/overkit")).ino]));

  expect(await box.succeed(["overkit", "install", "--statusline"])).toContain("Nothing to change");
  expect(await install(box)).toContain("Nothing to change");
  expect(snapshot(box, ".", DATA)).toEqual(installed);

  expect(await box.succeed(["overkit", "uninstall", "--purge", "--yes"])).toContain("overkit's edits in ~/.zshrc");
  expect(snapshot(box)).toEqual(before);
});

test("uninstall keeps the data and the user's later edits", async () => {
  await using box = new Sandbox({ kit: false });
  await install(box);
  const { statusLine } = box.readJson(SETTINGS);
  box.mergeJson(SETTINGS, { model: "opus", statusLine: { ...statusLine, padding: 2 } });
  appendFileSync(box.path(".bashrc"), "export LATER=1\n");
  box.write(".claude/skills/later/SKILL.md", "later");
  expect(await install(box)).toContain("Nothing to change");

  expect(await box.succeed(["overkit", "uninstall"])).toContain("stay in ~/.local/share/overkit");
  expect([box.readJson(SETTINGS), box.read(".bashrc")]).toEqual([{ model: "opus" }, "export LATER=1\n"]);
  expect(readdirSync(box.path(".claude/skills"))).toEqual(["later"]);
  expect(readdirSync(box.path(".local"))).toEqual(["share"]);
  expect((await overkit(box, ["uninstall"])).stdout).toBe("overkit is not installed.\n");
});

test.each([
  [SETTINGS, '{\n  "model": "opus"\n  "env": {}\n}', "is not valid JSON (line 3)"],
  [SETTINGS, "[]", "is not a JSON object"],
  [SETTINGS, Buffer.from("\ufeff{}", "utf16le"), "is not UTF-8 text"],
  [".bashrc", "mine\n# <<< overkit <<<\n", "line 2"],
  [".config/overkit/config.toml", "[swap", "is not valid TOML"],
  [".config/overkit/config.toml", "[swap]\ninstant = 7", "must be true or false"],
])("install changes nothing at all when %s cannot be read (%#)", async (path, content, problem) => {
  await using box = new Sandbox({ kit: false });
  box.write(path, content);
  const before = snapshot(box);
  const { code, stderr } = await overkit(box, ["install"]);
  expect([code, snapshot(box)]).toEqual([1, before]);
  expect(stderr).toContain(box.path(path));
  expect(stderr).toContain(problem);
});

test("uninstall refuses a block without its end marker, naming the line", async () => {
  await using box = new Sandbox({ kit: false });
  box.write(".zshrc", "first\n");
  await install(box);
  box.write(".zshrc", `${box.read(".zshrc").replace("<<< overkit <<<", "end")}precious\n`);
  const before = snapshot(box);
  const { code, stderr } = await overkit(box, ["uninstall", "--purge", "--yes"]);
  expect([code, snapshot(box)]).toEqual([1, before]);
  expect(stderr).toContain(`${box.path(".zshrc")}, line 3`);
});

test("another program's executables are neither replaced nor run", async () => {
  await using box = new Sandbox({ kit: false });
  const theirs = '#!/bin/sh\ntouch "$HOME/theirs-ran"\n';
  link(box, ".local/bin/cswap", box.write("pipx/cswap", theirs, 0o755));
  box.write(".local/bin/swap-guard", theirs, 0o755);
  const before = snapshot(box, ".local/bin");
  logIn(box, box.service.addAccount("ann"));
  expect(await install(box)).toContain("~/.local/bin/cswap: Kept, because it is another program's");

  await askOnce(box, "hello");
  // With no figures yet, a render starts overkit's own cswap to fetch some.
  await box.succeed(["statusline"], { stdin: "{}" });
  await box.service.waitForRequest("usage");
  expect(box.exists("theirs-ran")).toBe(false);
  await box.succeed(["overkit", "uninstall"]);
  expect(snapshot(box, ".local/bin")).toEqual(before);
});

test("the plugin's hooks find the data folder without the variables that placed it", async () => {
  await using box = new Sandbox({ kit: false });
  logIn(box, box.service.addAccount("ann"));
  const env = { OVERKIT_HOME: box.path("my data"), XDG_CONFIG_HOME: box.path("my config") };
  expect(await install(box, [], { env })).toContain("Registered ann@example.com as account 1. It is called main.");
  await box.succeed(["overkit", "config", "set", "handoff.thresholds", "1"], { env });
  const validation = await box.succeed(["claude", "plugin", "validate", box.path(".claude/skills/overkit")]);
  expect(validation).toMatch(/Validation passed\s*$/);
  const registered = Object.values(box.readJson(".claude/skills/overkit/hooks/hooks.json").hooks).flat();
  expect(registered).toHaveLength(HOOKS.filter(({ runBy }) => !runBy).length);

  box.service.tokenCounts = { input: 50_000, output: 10, cacheRead: 0, cacheWrite: 0 };
  const claude = await openClaude(box);
  await claude.ask("the first question");
  await claude.waitForScreen(/ (5|25)%/);
  expect((await claude.ask("the second question")).prompt).toMatch(/handoff/i);
  await claude.waitForScreen("[1/1]");
  expect([box.exists(".local/share/overkit"), box.exists(".config/overkit")]).toEqual([false, false]);
});

test("an upgrade brings running and missing executables up to date", async () => {
  await using box = new Sandbox({ kit: false });
  const older = box.write("older/overkit", await Bun.file(`${compiledKit()}/overkit`).bytes(), 0o755);
  appendFileSync(older, "older");
  await box.succeed([older, "install"]);
  const hook = box.start(["swap-guard", "hook", "stop"]);
  rmSync(box.path(".claude/skills/overkit/hooks"), { recursive: true });

  expect(await install(box)).toMatch(/Updated +Commands[\s\S]*Added +Claude Code plugin/);
  expect(statSync(box.path(".local/bin/cswap")).size).toBe(statSync(older).size - "older".length);
  hook.closeInput();
  expect((await hook.result()).code).toBe(0);
});

test("logins that claude-swap manages are not registered", async () => {
  await using box = new Sandbox({ kit: false });
  logIn(box, box.service.addAccount("ann"));
  box.writeJson(".local/share/claude-swap/sequence.json", {});
  expect(await install(box)).toContain("claude-swap manages logins here");
  expect((await cswapJson(box, "list", "--cached")).accounts).toEqual([]);
});
