import { expect, test } from "bun:test";
import { join } from "node:path";
import { HOUR } from "../../lib/core/time.ts";
import { packageText } from "../features/handoff/helpers.ts";
import { compiledKit, kindUnderTest } from "../support/build.ts";
import { askOnce, ClaudeTerminal } from "../support/claude.ts";
import { CodexTerminal, logInToCodex, setUpCodex, signInAs } from "../support/codex.ts";
import { logIn } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";
import { otherMachine, SshClient } from "../support/ssh.ts";
import { limitMidTask, Task } from "../support/task.ts";

const BUILDS = [...new Set([kindUnderTest(), "bytecode"])];

test.each(BUILDS)("on %s, the main features work one after another, from install to uninstall", async (kind) => {
  await using box = new Sandbox({ kit: false });
  const { service } = box;
  const shell = (line: string) => box.succeed(["sh", "-c", line]);
  const work = service.addAccount("work");
  const personal = service.addAccount("personal", { usage: { fiveHour: 5, week: 5 } });
  const studio = service.addAccount("studio", { usage: { week: { percent: 40, resetsAt: Date.now() + 9 * HOUR } } });
  const openAi = setUpCodex(box);
  logInToCodex(box, openAi, "ann");
  logIn(box, work);
  const bashrc = "alias ll='ls -l'\n";
  box.write(".bashrc", bashrc);

  expect(await box.succeed([join(compiledKit(kind), "overkit"), "install", "--policy", "--codex"])).toContain(
    "Next, add an account",
  );
  for (const account of [personal, studio]) {
    service.browserAccount = account;
    await shell(`cswap add --login --alias ${account.name}`);
  }
  await shell("cswap alias 1 work && cswap list && codex-swap add side");
  await box.succeed(["codex-swap", "login", "side", "--", ...signInAs(openAi, "bob")]);
  await shell("codex-swap side");
  expect((await box.run(["cswap", "personal"])).stderr).toContain("cswap switch <account>");

  const claude = new ClaudeTerminal(box, ["bash", "-ic", "claude --permission-mode manual"], { rows: 60 });
  await claude.waitUntilIdle();
  expect((await claude.ask("Good morning")).account).toBe("work");
  const task = limitMidTask(service, work, "week");
  await claude.submit(`Rewrite the parser. ${task.prompt}`);
  await claude.waitForScreen(task.report);
  expect(task.route()).toEqual(["work 200", "work 429", "personal 200", "personal 200"]);

  await shell('ccherd spawn review "Review the parser"');
  expect(await shell("ccherd result review --wait")).toBe("Reply from studio.\n");

  const codex = new CodexTerminal(box, openAi, ["bash", "-ic", "codex"]);
  await claude.submit("/handoff codex plain");
  await Promise.all([claude.waitForScreen("Saved the plain handoff"), codex.trustHooks()]);
  expect(await codex.ask("Carry on")).toMatchObject({ account: "bob", text: expect.stringContaining("the parser") });
  openAi.script = () => packageText("the lexer");
  await codex.ask("$handoff-claude");
  await codex.waitForScreen('Saved the handoff "the lexer"');
  await Promise.all([codex.quit(), claude.exit()]);
  const evening = new ClaudeTerminal(box, ["bash", "-ic", "claude --permission-mode manual"], { rows: 60 });
  await evening.waitForScreen('Loaded the handoff "the lexer"');
  await evening.waitUntilIdle();
  expect((await evening.ask("Back again")).text).toContain("Finish the lexer.");

  await evening.submit("/queue Compare the three ORMs");
  await evening.waitForScreen("Queued");
  expect(await shell("overnight run --force")).toContain("1 done, 0 failed");
  expect(await shell("overnight results")).toContain("Compare the three ORMs");

  const last = new Task(service, { midway: () => service.tokens.revoke(personal) });
  await evening.submit(last.prompt);
  await evening.waitForScreen(last.report);
  expect(last.route().at(-1)).toBe("studio 200");
  expect(await shell("cswap list --cached")).toContain("run: swap-guard login personal");
  service.browserAccount = personal;
  await shell("swap-guard login personal");

  const { box: mini } = await otherMachine(new SshClient(box), "mini");
  for (const account of [personal, studio]) {
    logIn(mini, account);
    await mini.succeed(["cswap", "add", "--alias", account.name]);
  }
  await shell("fleet add mini");
  expect(await shell("fleet swap studio --yes")).toContain("mini  switched to personal");

  await evening.waitUntilIdle();
  await evening.exit();
  expect(await shell("cswap switch personal && overkit uninstall")).toContain("stays signed in as personal");
  expect((await askOnce(box, "Still there?")).text).toBe("Reply from personal.");
  expect(box.read(".bashrc")).toBe(bashrc);
  expect(box.read(".codex/config.toml")).toContain("# The user's own comment");
  expect(box.read(".codex/config.toml")).not.toContain("status_line");
});
