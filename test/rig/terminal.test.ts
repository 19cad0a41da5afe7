import { expect, test } from "bun:test";
import { openClaude } from "../support/claude.ts";
import { logIn } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";
import { limitMidTask } from "../support/task.ts";

test("a terminal carries keys, its size and the exit code", async () => {
  await using box = new Sandbox({ kit: false });
  const shell = box.terminal(["bash", "--norc"], { columns: 50, rows: 10 });
  await shell.submit("stty size");
  await shell.waitForScreen("10 50");
  shell.resize(70, 20);
  await shell.submit("stty size");
  await shell.waitForScreen("20 70");
  await shell.submit("sh -c 'echo slee$1; exec sleep 100' sh ping");
  await shell.waitForScreen("sleeping");
  shell.press("ctrl+c");
  await shell.submit('echo "ended with $?"; exit 7');
  expect(await shell.exitCode()).toBe(7);
  expect(shell.screen()).toContain("ended with 130");
  await expect(shell.waitForScreen("never")).rejects.toThrow("The program ended before never");
});

test("the interactive client converses, draws a statusline, follows a new login and stops at a limit", async () => {
  await using box = new Sandbox({ kit: false });
  const bob = box.service.addAccount("bob");
  logIn(box, box.service.addAccount("alice"));
  box.writeJson(".claude/settings.json", { statusLine: { type: "command", command: "echo my statusline" } });
  const claude = await openClaude(box);
  await claude.waitForScreen("my statusline");

  expect(await claude.ask("hello")).toMatchObject({ account: "alice", status: 200 });
  await claude.waitForScreen("Reply from alice.");
  logIn(box, bob);
  const second = await claude.ask("hello");
  expect(second.account).toBe("bob");
  expect(second.text).toContain("Reply from alice.");

  const task = limitMidTask(box.service, bob, "week");
  await claude.submit(task.prompt);
  await claude.waitForScreen(/weekly limit.*What do you want to do\?/s);
  expect(task.route()).toEqual(["bob 200", "bob 429"]);
});
