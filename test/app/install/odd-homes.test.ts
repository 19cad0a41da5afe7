import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { codexWith } from "../../accounts/codex/setup.ts";
import { compiledKit } from "../../support/build.ts";
import { askOnce } from "../../support/claude.ts";
import { accountIn, logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register } from "../commands/cswap/setup.ts";
import { install, link, PROGRAM } from "./helpers.ts";

// Root is bound by a folder's mode only without these capabilities.
const AS_USER = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] : [];

test("entries that a dotfile manager brought from other machines are replaced by ones that work on all", async () => {
  await using box = new Sandbox();
  await codexWith(box);
  await install(box);
  const hooksFile = ".claude/skills/overkit/hooks/hooks.json";
  const hooks = box.read(hooksFile);
  box.write(hooksFile, hooks.replaceAll(box.home, "/Users/me"));
  const statusLine = {
    type: "command",
    command: `BUN_JSC_useJIT=0 '/Users/m e/${PROGRAM}/bin/statusline'`,
    padding: 2,
  };
  box.writeJson(".claude/settings.json", { statusLine });
  const entry = (command) => ({ hooks: [{ type: "command", command, timeout: 15 }] });
  const dead = (home) => entry(`${home}/${PROGRAM}/bin/ctx-watch codex`);
  box.writeJson(".codex/hooks.json", {
    hooks: { Stop: [dead("/Users/me"), entry("mine"), dead("/home/me"), dead("/me")] },
  });

  expect((await box.run(["overkit", "doctor"])).stdout).toContain("from another home folder");
  expect(await install(box)).not.toMatch(/Kept|Your version/);
  expect(box.read(hooksFile)).toBe(hooks);
  const { command, padding } = box.readJson(".claude/settings.json").statusLine;
  expect(padding).toBe(2);
  expect(await box.succeed(["sh", "-c", command], { stdin: '{"model":{"display_name":"Opus"}}' })).toContain("Opus");
  expect(box.readJson(".codex/hooks.json").hooks.Stop).toEqual([
    entry(`"$HOME/${PROGRAM}/bin/ctx-watch" codex`),
    entry("mine"),
  ]);
  await box.succeed(["git", "init", "-q", box.path(".claude")]);
  const search = ["git", "-C", box.path(".claude"), "grep", "--untracked", "-lF", box.home];
  expect((await box.run(search)).stdout + box.read(".codex/hooks.json")).not.toMatch(/\.(json|js|md)\n|\/var\/tmp/);
});

test("a statusline of the user's that calls overkit's stays theirs", async () => {
  await using box = new Sandbox();
  box.writeJson(".claude/settings.json", {
    statusLine: { type: "command", command: `tee log | ~/${PROGRAM}/bin/statusline` },
  });
  expect(await install(box)).toContain("Kept your statusline");
});

test.each([false, true])("an exported CLAUDE_CONFIG_DIR is the default profile (keychain: %p)", async (keychain) => {
  await using box = new Sandbox({ keychain });
  const dir = ".config/claude";
  box.env.CLAUDE_CONFIG_DIR = box.path(dir);
  box.write(`${dir}/CLAUDE.md`, "Always mention marmalade.\n");
  logIn(box, box.service.addAccount("ann"), dir);
  expect(await install(box)).toContain("Registered ann@");
  logIn(box, box.service.addAccount("bob"), dir);
  await box.succeed(["cswap", "add", "--alias", "bob"]);
  // A scheduled job does not see the variable.
  await box.succeed(["cswap", "switch", "ann"], { env: { CLAUDE_CONFIG_DIR: undefined } });
  expect(accountIn(box, dir)).toBe("ann");
  const pinned = { CLAUDE_CONFIG_DIR: (await box.succeed(["cswap", "dir", "bob"])).trim() };
  expect(await install(box, [], { env: pinned })).toContain("Nothing to change");
  expect((await box.run(["cswap", "status", "--cached"], { env: pinned })).stdout).toContain("bob");
  if (!keychain) {
    expect((await askOnce(box, "hi", { env: pinned })).text).toBe("Reply from bob.");
    expect(box.service.requests("turn").at(-1).text).toMatch(/marmalade.*Model routing/s);
    box.service.accounts[0].cap("fiveHour");
    await box.succeed(["cswap", "list"]);
    expect((await askOnce(box, "hi")).text).toBe("Reply from bob.");
    await box.succeed(["cswap", "map", "ann"]);
    box.tools.standIn("claude", 'echo "$CLAUDE_CONFIG_DIR"');
    expect(await box.succeed(["swap-guard", "launch", "--"])).toContain("/homes/");
  }
  expect([box.exists(".claude"), box.exists(".claude.json")]).toEqual([false, false]);
});

test("a read-only skills folder gets advice that makes the plugins load", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  mkdirSync(box.path("store"), 0o555);
  await box.succeed(["rm", "-r", box.path(".claude/skills")]);
  for (const client of [".claude", ".codex"]) link(box, `${client}/skills`, box.path("store"));
  const asUser = (...args) => box.run([...AS_USER, join(compiledKit(), "overkit"), ...args]);
  const { code, stdout } = await asUser("install", "--codex");
  expect([code, readdirSync(box.path("store"))]).toEqual([0, []]);
  expect(stdout).toMatch(/files in ~\/\.codex\/skills.*read-only/);
  expect((await asUser("doctor")).stdout).toContain("read-only");
  chmodSync(box.path("store"), 0o755);
  for (const [, path, target] of stdout.matchAll(/~\/(\S+)\s+to\s+~\/(\S+\w)/g)) link(box, path, box.path(target));
  chmodSync(box.path("store"), 0o555);
  expect((await asUser("doctor")).stdout).not.toContain("read-only");
  expect((await askOnce(box, "/swap")).text).toContain("ann");
  expect(box.service.requests("turn")).toEqual([]);
  chmodSync(box.path("store"), 0o755);
});

test("each client keeps its own handoff when they share skills and instructions", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  const service = await codexWith(box);
  box.write(".claude/CLAUDE.md", "Be brief.\n");
  link(box, ".codex/skills", box.path(".claude/skills"));
  link(box, ".codex/AGENTS.md", box.path(".claude/CLAUDE.md"));
  await install(box);
  expect(await install(box)).toContain("Nothing to change");
  expect(box.read(".claude/CLAUDE.md")).toContain("for Codex alone");
  await askOnce(box, "/handoff status");
  expect(box.service.requests("turn")).toEqual([]);
  await box.succeed(["codex", "exec", "--skip-git-repo-check", "$handoff"]);
  expect(service.turns[0].text).toContain("to a fresh Codex session");
  await box.succeed(["overkit", "uninstall"]);
  expect([box.read(".claude/CLAUDE.md"), readdirSync(box.path(".claude/skills"))]).toEqual([
    "Be brief.\n",
    [".system"],
  ]);
});

test("a file that others can read is made private before it gets a secret", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  const files = [box.path(".claude.json"), box.write(".config/overkit/config.toml", "")];
  for (const path of files) chmodSync(path, 0o644);
  await box.succeed(["cswap", "add-token", "--alias", "key"], {
    stdin: box.service.tokens.apiKey(box.service.addAccount("key")),
  });
  await box.succeed(["cswap", "switch", "key"]);
  await box.succeed(["overkit", "config", "set", "notify.webhook", "http://127.0.0.1:9/secret"]);
  expect(files.map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("on a Mac the statusline keeps the JIT, which its system calls need", async () => {
  await using box = new Sandbox({ mac: true });
  const command = `"$HOME/${PROGRAM}/bin/statusline"`;
  box.writeJson(".claude/settings.json", { statusLine: { type: "command", command: `BUN_JSC_useJIT=0 ${command}` } });
  await install(box);
  expect(box.readJson(".claude/settings.json").statusLine.command).toBe(command);
});
