import { expect, test } from "bun:test";
import { lstatSync, mkdirSync, readlinkSync, rmSync } from "node:fs";
import { fileStamp } from "../../../../lib/core/files.ts";
import { askOnce, openClaude } from "../../../support/claude.ts";
import { logIn } from "../../../support/logins.ts";
import { Sandbox } from "../../../support/sandbox.ts";
import { pinnedTo, register, registered } from "./setup.ts";

const dirOf = async (box: Sandbox, name: string) => (await box.succeed(["cswap", "dir", name])).trim();

test("a pinned session opens with no questions, the user's instructions and the shared conversations", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  box.write(".claude/CLAUDE.md", "Always mention marmalade.");
  const { sessionId } = await askOnce(box, "remember the heron");
  const claude = await openClaude(box, { ...pinnedTo("bob"), args: ["--resume", sessionId] });
  const request = await claude.ask("and now?");
  expect(request.account).toBe("bob");
  expect(request.text).toContain("marmalade");
  expect(request.text).toContain("remember the heron");
  expect((await box.run(["cswap", "remove", "bob", "--yes"])).stderr).toContain("1 pinned session");
  expect((await box.run(["cswap", "switch", "bob"])).stderr).toBe("");
  expect(await claude.exit()).toBe(0);
});

test("a folder that the user has not trusted still gets the client's question", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  mkdirSync(box.path("elsewhere"));
  const screen = await box.terminal(["cswap", "run", "bob"], { cwd: "elsewhere" }).waitForScreen(/trust/i);
  expect(screen).toContain("elsewhere");
});

test("MCP servers follow the default profile, also after the client has rewritten the home's config", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const inHome = (...args: string[]) => box.succeed(["cswap", "run", "bob", "--", "mcp", ...args]);
  await box.succeed(["claude", "mcp", "add", "--scope", "user", "shared", "--", "/bin/true"]);
  await inHome("add", "--scope", "user", "own", "--", "/bin/true");
  const servers = async () => Object.keys(box.readJson(`${await dirOf(box, "bob")}/.claude.json`).mcpServers);
  expect(await servers()).toEqual(["shared", "own"]);
  await box.succeed(["claude", "mcp", "remove", "shared"]);
  expect(await servers()).toEqual(["own"]);
});

test("a plugin installed from one account's home works in every profile, under one path", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob", "cat");
  const plugins = [{ name: "greeter", source: "./greeter" }];
  box.writeJson("market/.claude-plugin/marketplace.json", { name: "market", owner: { name: "Ann" }, plugins });
  box.writeJson("market/greeter/.claude-plugin/plugin.json", { name: "greeter", version: "1.0.0" });
  box.write("market/greeter/skills/wave/SKILL.md", "---\nname: wave\ndescription: Waves hello\n---\nWave.");
  await box.succeed(["cswap", "run", "bob", "--", "plugin", "marketplace", "add", box.path("market")]);
  await box.succeed(["cswap", "run", "bob", "--", "plugin", "install", "greeter@market"]);

  const home = await dirOf(box, "cat");
  await box.succeed(["claude", "plugin", "marketplace", "update", "market"], { env: { CLAUDE_CONFIG_DIR: home } });
  for (const dir of [undefined, home]) {
    await askOnce(box, "hello", { dir });
    expect(box.service.requests("turn").at(-1)?.text).toContain("greeter:wave");
  }
  expect(box.read(".claude/plugins/installed_plugins.json")).toContain(box.path(".claude/plugins/cache"));
  expect(box.exists(`${home}/plugins`)).toBe(false);
  expect(lstatSync(`${await dirOf(box, "bob")}/settings.json`).isSymbolicLink()).toBe(true);
});

test("an account's home stays the same from launch to launch", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  box.mergeJson(".claude.json", { mcpServers: { docs: { command: "docs" } } });
  const homes = await Promise.all(Array.from({ length: 7 }, () => dirOf(box, "bob")));
  const [home = ""] = homes;
  expect(new Set(homes).size).toBe(1);
  const stamps = () => [home, `${home}/.claude.json`].map(fileStamp);
  const before = stamps();
  await box.succeed(["cswap", "alias", "bob", "robert"]);
  await box.succeed(["cswap", "move", "robert", "9"]);
  expect(await dirOf(box, "9")).toBe(home);
  expect(stamps()).toEqual(before);
});

test("a home's config names its account in full, even after the client's copy is lost", async () => {
  await using box = new Sandbox();
  const { oauthAccount } = logIn(box, box.service.addAccount("ann"));
  await box.succeed(["cswap", "add", "--alias", "ann"]);
  rmSync(`${registered(box, "ann").home}/.claude.json`);
  expect(box.readJson(`${await dirOf(box, "ann")}/.claude.json`).oauthAccount).toEqual(oauthAccount);
});

test("only an empty folder is replaced by a link", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  const { home } = registered(box, "ann");
  for (const name of ["settings.json", "projects"]) rmSync(`${home}/${name}`);
  box.writeJson(`${home}/settings.json`, { model: "opus" });
  mkdirSync(`${home}/projects`);
  const { stdout, stderr } = await box.run(["cswap", "dir", "ann"]);
  expect(stdout).toBe(`${home}\n`);
  expect(stderr).toContain(`${home}/settings.json is no longer a link`);
  expect(box.readJson(`${home}/settings.json`)).toEqual({ model: "opus" });
  expect(readlinkSync(`${home}/projects`)).toBe(box.path(".claude/projects"));
});

test("an adopted folder gets overkit's plugin beside its own skills", async () => {
  await using box = new Sandbox();
  logIn(box, box.service.addAccount("bob"), ".claude-work");
  for (const file of ["CLAUDE.md", "skills/own/SKILL.md", "plugins/installed_plugins.json"]) {
    box.write(`.claude-work/${file}`, "mine");
  }
  box.write(".claude/skills/overkit/marker", "kit");
  await box.succeed(["cswap", "add", "--dir", "~/.claude-work", "--alias", "bob"]);
  expect(await box.run(["cswap", "dir", "bob"])).toMatchObject({ stdout: `${box.path(".claude-work")}\n`, stderr: "" });
  expect(box.read(".claude-work/CLAUDE.md") + box.read(".claude-work/skills/own/SKILL.md")).toBe("minemine");
  expect(box.read(".claude-work/skills/overkit/marker")).toBe("kit");
  expect(box.readJson(".claude-work/.claude.json").env).toBeUndefined();
});

test("run starts the client as typed, except for a key that would be billed", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  box.tools.standIn("claude", 'echo "$HOME|$CLAUDE_CONFIG_DIR|$ANTHROPIC_API_KEY"; exit 7');
  const env = { ANTHROPIC_API_KEY: "canary", CLAUDE_CONFIG_DIR: registered(box, "ann").home };
  const result = await box.run(["cswap", "run", "bob", "--", "--help", "two words"], { env });
  expect(result).toMatchObject({ code: 7, stdout: `${box.home}|${registered(box, "bob").home}|\n` });
  expect(result.stderr).toContain("ANTHROPIC_API_KEY is left out");
  expect(box.tools.calls("claude")).toEqual([["--help", "two words"]]);
});

test("a key from the shared settings outranks the pinned account, and the user is told", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  const key = box.service.tokens.apiKey(box.service.addAccount("metered"));
  box.write(".claude/settings.json", `\ufeff{\r\n"apiKeyHelper": "echo ${key}"\r\n}`);
  const { text, stderr } = await askOnce(box, "hello", pinnedTo("ann"));
  expect([text, stderr]).toEqual(["Reply from metered.", expect.stringContaining("settings.json has apiKeyHelper")]);
  expect((await box.run(["cswap", "status", "--cached"])).stderr).toContain("apiKeyHelper");
});
