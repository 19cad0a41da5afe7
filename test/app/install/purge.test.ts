import { expect, test } from "bun:test";
import { askOnce, openClaude } from "../../support/claude.ts";
import { expireAccessToken, logIn, trustFolder } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register } from "../commands/cswap/setup.ts";
import { install, snapshot } from "./helpers.ts";

test("a purge destroys only the logins that it named and the user agreed to", async () => {
  await using box = new Sandbox({ kit: false });
  await install(box);
  await register(box, "ann", "bob", "dan");
  logIn(box, box.service.addAccount("cat"), ".claude-cat");
  await box.succeed(["cswap", "add", "--dir", box.path(".claude-cat"), "--alias", "cat"]);
  for (const name of ["cat", "bob"]) await box.succeed(["cswap", "switch", name]);
  for (const name of ["cat", "ann"]) await box.succeed(["cswap", "dir", name]);
  box.write(".claude/projects/kept.jsonl", "a conversation");

  const unasked = await box.run(["overkit", "uninstall", "--purge"]);
  expect(unasked.code).toBe(2);
  expect(unasked.stderr).toMatch(/these logins: ann, dan\.[\s\S]*--yes/);
  const declined = box.terminal(["overkit", "uninstall", "--purge"]);
  await declined.waitForScreen("Delete them for good?");
  declined.press("enter");
  expect(await declined.exitCode()).toBe(1);

  expect(await box.succeed(["overkit", "uninstall", "--purge", "--yes"])).toContain("stays signed in as bob");
  expect([box.exists(".local"), box.exists(".claude/projects/kept.jsonl")]).toEqual([false, true]);
  const links = Object.entries(snapshot(box, ".claude-cat")).filter(([, state]) => state.startsWith("->"));
  expect(links.filter(([path]) => !box.exists(path))).toEqual([]);
  for (const [name, dir] of [["bob"], ["cat", ".claude-cat"]]) {
    expireAccessToken(box, dir);
    expect((await askOnce(box, "hello", { dir })).text).toBe(`Reply from ${name}.`);
  }
});

test("a purge uninstalls nothing until it can delete overkit's keychain items", async () => {
  await using box = new Sandbox({ kit: false, keychain: true });
  await install(box);
  await register(box, "ann", "bob");
  box.keychain.fault = "locked";
  expect((await box.run(["overkit", "uninstall", "--purge", "--yes"])).stderr).toContain("unlock-keychain");
  box.keychain.fault = undefined;
  await box.succeed(["overkit", "uninstall", "--purge", "--yes"]);
  expect(box.keychain.services()).toEqual(["Claude Code-credentials"]);
});

test("a purge keeps a data folder that existed before install", async () => {
  await using box = new Sandbox({ kit: false, env: { OVERKIT_HOME: "~/Documents" } });
  box.write("Documents/thesis.txt", "years of work");
  await install(box);
  await register(box, "ann", "bob");
  expect(await box.succeed(["overkit", "uninstall", "--purge", "--yes"])).toContain("delete the rest yourself");
  expect(box.read("Documents/thesis.txt")).toBe("years of work");
  expect(JSON.stringify(snapshot(box, "Documents"))).not.toContain("sk-ant-");
});

test("a purge waits for a pinned session, and names the jobs and files that would go", async () => {
  await using box = new Sandbox({ kit: false });
  await install(box);
  await register(box, "ann", "bob");
  await box.succeed(["overnight", "add", "count the herons"]);
  trustFolder(box, box.project);
  const home = (await box.succeed(["cswap", "dir", "ann"])).trim();
  const claude = await openClaude(box, { dir: home });
  box.write(`${home}/notes.md`, "mine");
  const refused = await box.run(["overkit", "uninstall", "--purge", "--yes"]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("ann has 1 pinned session")]);
  await claude.exit();
  expect((await box.run(["overkit", "uninstall", "--purge"])).stderr).toMatch(/1 night job still to run.*notes\.md/s);
});
