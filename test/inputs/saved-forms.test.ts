// Files as editors and Windows save them, and input past its size limit.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { examineSettings } from "../../lib/app/doctor/checks/settings.ts";
import { settingsLoginOverrides } from "../../lib/clients/claude/login-override.ts";
import { profileAt } from "../../lib/clients/claude/profile.ts";
import { recentFailures } from "../../lib/core/failures.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";

const CONFIG = ".config/overkit/config.toml";
const PACKAGE = "# Handoff — café\n\n## Next steps\n1. Test\n";

const latin1 = (text: string) => Buffer.from(text, "latin1");
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

const PIPED_INPUTS = [
  ["cswap add-token", "64 KiB"],
  ["cswap import -", "64 MiB"],
  ["cswap import /dev/stdin", "64 MiB"],
  ["swap-guard codex-review x --schema /dev/stdin", "1 MiB"],
  ["swap-guard handoff save", "1 MiB"],
  ["ccherd spawn x -", "500 kB"],
  ["overnight add -", "100,000 characters"],
];

test.each(PIPED_INPUTS)("%s refuses input that is in another encoding or over %s", async (command, limit) => {
  await using box = new Sandbox();
  for (const bytes of [latin1("## Goal\ncafé\n## Next steps\nTest"), utf16(PACKAGE), Buffer.from("ab", "utf16le")]) {
    const refused = await box.run(["sh", "-c", `cat | ${command}`], { stdin: bytes });
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("is not UTF-8 text") });
  }
  const endless = await box.run(["sh", "-c", `yes é | ${command}`]);
  expect(endless).toMatchObject({ code: 1, stderr: expect.stringContaining(`over the limit of ${limit}`) });
});

test("endless input to a hook does not block the session", async () => {
  await using box = new Sandbox();
  for (const hook of ["swap-guard hook prompt", "ctx-watch codex"]) await box.succeed(["sh", "-c", `yes | ${hook}`]);
  const logged = recentFailures(contextIn(box), 0).map(({ message }) => message);
  expect(logged).toEqual([expect.stringContaining("64 MiB"), expect.stringContaining("64 MiB")]);
});

test("a config.toml in another encoding is never misread or written over", async () => {
  await using box = new Sandbox();
  const config = (...args: string[]) => box.run(["overkit", "config", ...args]);
  const commented = latin1("# café\n[handoff]\nthresholds = 50\n");
  box.write(CONFIG, commented);
  expect((await config("get", "handoff.thresholds")).stdout).toBe("50\n");
  expect((await config("set", "handoff.thresholds", "40")).stderr).toContain("is not UTF-8 text");
  expect(readFileSync(box.path(CONFIG))).toEqual(commented);
  for (const bytes of [latin1('[autoswitch]\nmodel = "café"\n'), utf16("[handoff]\n")]) {
    box.write(CONFIG, bytes);
    expect((await config("get", "autoswitch.model")).stderr).toContain("is not UTF-8 text");
  }
});

test("install explains why it skips a start-up file in UTF-16", async () => {
  await using box = new Sandbox();
  const path = box.write(".bashrc", utf16("export A=1\n"));
  expect((await box.run(["overkit", "install"])).stderr).toContain(".bashrc is not UTF-8 text");
  expect(readFileSync(path)).toEqual(utf16("export A=1\n"));
});

test("an API key is seen in a settings.json in UTF-16, which Claude Code obeys", async () => {
  await using box = new Sandbox({ kit: false });
  box.write("profile/settings.json", utf16('{"apiKeyHelper":"get-key"}'));
  expect(settingsLoginOverrides(profileAt(box.path("profile")))).toEqual(["apiKeyHelper"]);
});

test("doctor names the settings that have no effect", async () => {
  await using box = new Sandbox({ kit: false });
  box.write(CONFIG, "enabled = true\n[HANDOFF]\nThresholds = 50\nthreshold = 40\n[spend.prices]\n");
  box.write(".claude/settings.json", '{ "model": "opus", }');
  expect(examineSettings(contextIn(box)).problems.map(({ problem }) => problem)).toEqual([
    expect.stringMatching(/^"enabled" in .* is not a setting/),
    expect.stringMatching(/^"HANDOFF.threshold" in /),
    expect.stringContaining("settings.json is not plain JSON"),
  ]);
});
