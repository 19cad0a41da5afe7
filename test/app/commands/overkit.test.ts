import { expect, test } from "bun:test";
import { cli } from "../../../bin/overkit.ts";
import { renderHelp, visibleVerbs } from "../../../lib/core/cli.ts";
import { installedBoxWith } from "../../features/swap/account-sandbox.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register } from "./cswap/setup.ts";

test("the help names every verb, and fits a screen of 80 by 24 with the prompt", async () => {
  const lines = (await renderHelp("overkit", cli)).split("\n");
  expect(lines.length).toBeLessThan(24);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  const listed = cli.tasks?.flatMap(([, verbs]) => verbs.split(", "));
  expect(listed?.sort()).toEqual((await visibleVerbs(cli)).map(([verb]) => verb).sort());
});

test("alone it says what to do next, and its verbs act on what the other executables see", async () => {
  await using box = new Sandbox();
  const overkit = (...args: string[]) => box.succeed(["overkit", ...args]);
  expect(await overkit()).toContain("Run: overkit install");
  expect(await overkit("queue", "merge", "--help")).toMatch(/EXAMPLES\s+overkit queue merge/);
  await overkit("install");
  expect(await overkit()).toContain("overkit add --login");
  await register(box, "work", "personal");
  await overkit("switch", "work");
  await overkit("switch", "personal");
  expect(await overkit("switch", "back")).toContain("work");
  await overkit("map", "floating");
  expect(await overkit("map")).toContain("floating");
  await overkit("map", "personal");
  await overkit("queue", "Compare the three ORMs");
  expect(await box.succeed(["cswap", "status"])).toMatch(/work.*Here, .*personal/s);
  expect(await box.succeed(["overnight", "list"])).toContain("Compare the three ORMs");
  expect((await box.run(["overkit", "queue", "remove", "2"])).stderr).toContain('There is no job "2".');
  expect(await overkit("history")).toBe(await box.succeed(["cswap", "history"]));
  expect(await overkit()).toMatch(/work.*2 Claude accounts, 0 open sessions, 1 job .*overkit queue install/s);
});

test("at a limit, it suggests a switch only while another account has room", async () => {
  await using box = await installedBoxWith({ one: { usage: { fiveHour: 100 } }, two: {} });
  expect(await box.succeed(["overkit"])).toContain("overkit switch best");
  box.seats.two.cap();
  box.recordUsage("two");
  expect(await box.succeed(["overkit"])).not.toContain("overkit switch best");
});

test.each([
  ["cswap switch personal", "overkit switch personal"],
  ["Wait, or run: overnight remove a1", "Wait, or run: overkit queue remove a1"],
  ["See: ccherd agents --all, and ccherd sessions", "See: overkit agents --all, and overkit sessions"],
  ["Run: swap-guard sessions, or: cswap add-token", "Run: swap-guard sessions, or: cswap add-token"],
  ["run: overnight trust '/my overnight run'", "run: overkit queue trust '/my overnight run'"],
])("under overkit, %p is spelled %p", async (text, spelled) => {
  expect(await cli.respell?.(text)).toBe(spelled);
});

test("a verb in the wrong program, or a typo, names the right command", async () => {
  await using box = new Sandbox();
  await register(box, "work", "plant");
  for (const [typed, advice] of [
    ["cswap login", "Try: overkit login"],
    ["overkit login", "overkit add --login"],
    ["cswap doctor", "Try: overkit doctor"],
    ["codex-swap doctor", "Try: overkit doctor"],
    ["overkit merge", "Try: overkit queue merge"],
    ["overkit watch", "Run: overkit list"],
    ["cswap watch", "Run: cswap list"],
    ["overkit swtich", "Try: overkit switch"],
    ["overkit queue lsit", "Try: overkit queue list"],
    ["cswap work", "cswap switch <account>"],
    ["swap-guard swap docter", "Type: /swap doctor"],
    ["swap-guard swap login work", "/swap relogin <account>"],
    ["swap-guard swap history", "run: overkit history"],
    ["swap-guard swap plamt", "Choose from"],
  ]) {
    const { code, stdout, stderr } = await box.run(typed.split(" "));
    expect([typed, code === 0, stdout + stderr]).toEqual([typed, false, expect.stringContaining(advice)]);
  }
});
