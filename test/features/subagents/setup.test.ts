import { expect, test } from "bun:test";
import { lstatSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { followAdvice, named } from "../../app/doctor/helpers.ts";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { resultOf } from "./helpers.ts";

const ACME = { plan: "team", organization: "Acme" } as const;

function machineWithFolders() {
  const box = new Sandbox();
  logIn(box, box.service.addAccount("ann", ACME));
  logIn(box, box.service.addAccount("ben", ACME), ".claude-work");
  logIn(box, box.service.addAccount("own"), ".claude-work2");
  box.write("project/.git/HEAD", "");
  return box;
}

const registered = (box: Sandbox) => readRoster(contextIn(box)).accounts.map(({ email }) => email.split("@")[0]);

test("setup by flags applies each answer until uninstall", async () => {
  await using box = machineWithFolders();
  expect(await box.succeed(["ccherd", "setup", "--list"])).toMatch(
    /~\/.claude-work +ben@example.com +Acme.*--schema: ~\/.claude-work/s,
  );
  const unanswered = await box.run(["ccherd", "setup", "--schema", "~/.claude-work", "--skill", "repo"]);
  expect([unanswered.code, unanswered.stderr]).toEqual([2, expect.stringContaining("Pass --organization")]);
  expect(registered(box)).toEqual([]);

  await box.succeed(["overkit", "install"]);
  box.write("project/.gitignore", "dist\r\n");
  const setup = [
    "ccherd",
    "setup",
    "--organization",
    "acme",
    "--schema",
    "~/.claude-work",
    "--skill",
    "repo",
    "--claude-local",
  ];
  expect(await box.succeed(setup)).toContain("~/.claude-work2 is left out");
  await box.succeed(setup);
  expect(registered(box)).toEqual(["ann", "ben"]);
  expect(box.read("project/.claude/skills/ccherd/SKILL.md")).toStartWith("---\n");
  expect(box.read("project/CLAUDE.local.md").match(/ccherd spawn/g)).toHaveLength(1);
  expect(box.read("project/.gitignore")).toBe("dist\r\n\r\nCLAUDE.local.md\r\n");
  expect(box.exists(".claude/skills/overkit/hooks/hooks.json")).toBe(true);

  logIn(box, box.service.addAccount("cat", ACME), ".claude-work3");
  await box.succeed(["ccherd", "accounts", "--cached"]);
  expect(registered(box)).toEqual(["ann", "ben", "cat"]);
  await box.succeed(["cswap", "remove", "cat", "--yes"]);
  await box.succeed(["ccherd", "accounts", "--cached"]);
  expect(registered(box)).toEqual(["ann", "ben"]);

  await box.succeed(["overkit", "uninstall"]);
  expect(readdirSync(box.project).sort()).toEqual([".git", ".gitignore"]);
  expect(box.read("project/.gitignore")).toBe("dist\r\n");
});

test("setup at a terminal asks each question", async () => {
  await using box = machineWithFolders();
  const terminal = box.terminal(["ccherd", "setup"]);
  const answer = async (question: RegExp, ...keys: string[]) => {
    await terminal.waitForScreen(question);
    for (const key of [...keys, "\r"]) terminal.type(key);
  };
  await answer(/Which folders are your accounts.*Another folder/s, " ");
  await answer(/Which organizations.*own@example/s, " ");
  await answer(/Where should the skill go.*Nowhere/s);
  await answer(/Add a note.*No/s);
  expect(await terminal.exitCode()).toBe(0);
  expect(registered(box)).toEqual(["ann", "ben"]);
  expect([box.exists(".claude-work/skills/ccherd/SKILL.md"), box.exists("project/CLAUDE.local.md")]).toEqual([
    true,
    false,
  ]);
});

test("an account that setup signs in to has the skill", async () => {
  await using box = new Sandbox();
  logIn(box, box.service.addAccount("ann"));
  box.service.browserAccount = box.service.addAccount("ben");
  await box.succeed(["ccherd", "setup", "--new", "1", "--skill", "user"]);
  await box.succeed(["ccherd", "spawn", "x", "Hello", "--account", "ben"]);
  expect((await resultOf(box, "x")).answer).toBe("Reply from ben.");
  expect(box.service.requests("turn")[0]?.text).toContain(
    "Run background subagents on the user's other Claude accounts",
  );
});

test("a conversation follows its subagent into a folder that shares nothing", async () => {
  await using box = machineWithFolders();
  box.write(".claude-work/projects/old/session.jsonl", "");
  await box.succeed(["ccherd", "setup", "--dir", "~/.claude-work", "--skill", "none"]);
  await box.succeed(["ccherd", "spawn", "x", "Count the sheep", "--account", "ann"]);
  await resultOf(box, "x");
  await box.succeed(["cswap", "disable", "ann"]);
  await box.succeed(["ccherd", "send", "x", "Again"]);
  expect((await resultOf(box, "x")).answer).toBe("Reply from ben.");
  expect(box.service.requests("turn").at(-1)?.text).toContain("Count the sheep");
});

test("doctor links a folder's own files without losing any", async () => {
  await using box = machineWithFolders();
  const files = {
    "skills/both/SKILL.md": ["same", "same"],
    "skills/clash/SKILL.md": ["shared", "own"],
    "projects/p/memory/MEMORY.md": ["- one", "- one\r\n- two\r\n"],
    "CLAUDE.md": ["shared", "own"],
  };
  for (const [name, [shared = "", own = ""]] of Object.entries(files)) {
    box.write(`.claude/${name}`, shared);
    box.write(`.claude-work/${name}`, own);
  }
  box.write(".claude-work/projects/p/memory/two.md", "two");
  box.write("dotfiles/linked/SKILL.md", "linked");
  symlinkSync("../../dotfiles/linked", box.path(".claude-work/skills/linked"));
  box.write("dotfiles/agents/helper.md", "helper");
  symlinkSync("../dotfiles/agents", box.path(".claude-work/agents"));
  await box.succeed(["ccherd", "setup", "--dir", "~/.claude-work", "--skill", "none"]);
  expect((await box.run(["ccherd", "doctor"])).stdout).toMatch(
    /own ~\/.claude-work\/skills.*\n +Run: ccherd doctor --fix/,
  );
  expect(lstatSync(box.path(".claude-work/skills")).isDirectory()).toBe(true);

  expect((await box.run(["ccherd", "doctor", "--fix"])).stdout).toContain("✓ Adopted folders");
  for (const name of ["skills", "projects", "agents", "CLAUDE.md"]) {
    expect(realpathSync(box.path(".claude-work", name))).toBe(box.path(".claude", name));
  }
  const shared = [
    "skills/clash/SKILL.md",
    "skills/linked/SKILL.md",
    "projects/p/memory/two.md",
    "agents/helper.md",
    "CLAUDE.md",
  ];
  expect(shared.map((name) => box.read(`.claude/${name}`))).toEqual(["shared", "linked", "two", "helper", "shared"]);
  expect(box.read(".claude/projects/p/memory/MEMORY.md")).toBe("- one\n- two\n");
  const backup = (name: string) =>
    `.claude-work/${readdirSync(box.path(".claude-work")).find((file) => file.startsWith(`${name}.ccherd-backup-`))}`;
  expect(readdirSync(box.path(backup("skills")))).toEqual(["clash"]);
  expect([box.read(`${backup("skills")}/clash/SKILL.md`), box.read(backup("CLAUDE.md"))]).toEqual(["own", "own"]);
  expect(box.read("dotfiles/agents/helper.md")).toBe("helper");
});

test("doctor fixes a linked plugins folder", async () => {
  await using box = machineWithFolders();
  mkdirSync(box.path(".claude/plugins/marketplaces/shop"), { recursive: true });
  symlinkSync(box.path(".claude/plugins"), box.path(".claude-work/plugins"));
  const registry = ".claude/plugins/known_marketplaces.json";
  box.writeJson(registry, { shop: { installLocation: box.path(".claude-work/plugins/marketplaces/shop") } });
  await box.succeed(["ccherd", "setup", "--dir", "~/.claude-work", "--skill", "none"]);
  expect((await box.run(["ccherd", "doctor"])).stdout).toMatch(/another account's path.*plugins is a link/s);
  await box.run(["ccherd", "doctor", "--fix"]);
  expect(box.readJson(registry).shop.installLocation).toBe(box.path(".claude/plugins/marketplaces/shop"));
  expect(box.exists(".claude-work/plugins")).toBe(false);
  expect(box.readJson(".claude-work/.claude.json").env.CLAUDE_CODE_PLUGIN_CACHE_DIR).toBe(box.path(".claude/plugins"));
});

test("doctor has a folder's own plugin installed for all before it shares the plugins", async () => {
  await using box = machineWithFolders();
  box.writeJson("shop/tool/.claude-plugin/plugin.json", { name: "tool" });
  const plugins = [{ name: "tool", source: "./tool" }];
  box.writeJson("shop/.claude-plugin/marketplace.json", { name: "shop", owner: { name: "ann" }, plugins });
  const env = { CLAUDE_CONFIG_DIR: box.path(".claude-work") };
  await box.succeed(["claude", "plugin", "marketplace", "add", box.path("shop")], { env });
  await box.succeed(["claude", "plugin", "install", "tool@shop"], { env });
  await box.succeed(["ccherd", "setup", "--dir", "~/.claude-work", "--skill", "none"]);
  const { checks } = JSON.parse((await box.run(["ccherd", "doctor", "--json"])).stdout);
  await followAdvice(
    box,
    named(
      checks.flatMap(({ problems }) => problems),
      /has its own .*plugins/,
    ),
  );
  expect((await box.run(["ccherd", "doctor", "--fix"])).stdout).toContain("✓ Adopted folders");
  expect(await box.succeed(["claude", "plugin", "list"], { env })).toContain("tool@shop");
});

test("doctor reports a dead login with its fix", async () => {
  await using box = machineWithFolders();
  await box.succeed(["ccherd", "setup", "--dir", "~/.claude-work", "--skill", "none"]);
  const { claudeAiOauth } = box.readJson(".claude-work/.credentials.json");
  box.writeJson(".claude-work/.credentials.json", { claudeAiOauth: { ...claudeAiOauth, refreshTokenExpiresAt: 1 } });
  const { code, stdout } = await box.run(["ccherd", "doctor", "--json"]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).checks[0].problems).toMatchObject([{ fix: "Run: swap-guard login 2" }]);
  expect((await box.run(["ccherd", "doctor"])).stdout).toMatch(/^2 \S+ +expired +\S.* ~\/\.claude-work$/m);
});
