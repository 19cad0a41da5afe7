import { expect, test } from "bun:test";
import { chownSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { rebase } from "../../../lib/core/place.ts";
import { trustedRepo } from "../../features/overnight/helpers.ts";
import { askOnce } from "../../support/claude.ts";
import { accountIn, logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { expectLoginsIntact } from "../commands/cswap/expect-logins.ts";
import { register, registered } from "../commands/cswap/setup.ts";
import { install, overkit, PROGRAM, snapshot } from "../install/helpers.ts";

async function fillHome(box) {
  await register(box, "ann", "bob");
  logIn(box, box.service.addAccount("cy"), ".claude-cy");
  await box.succeed(["cswap", "add", "--dir", "~/.claude-cy", "--alias", "cy"]);
  await box.succeed(["codex-swap", "add", "work"]);
  await box.succeed(["cswap", "map", "bob"]);
  await install(box);
}

function inHome(box, home) {
  const env = { HOME: home, PATH: box.env.PATH.replace(box.path(".local/bin"), `${home}/.local/bin`) };
  return { env, cwd: `${home}/project` };
}

test.each(["moved", "copied", "copied from 0.1.0"])(
  "a home that is %s works, and leaves the old path alone",
  async (how) => {
    await using box = new Sandbox();
    await fillHome(box);
    await trustedRepo(box, "--check=my own check");
    if (how.endsWith("0.1.0")) {
      rmSync(box.path(".local/share/overkit/place.json"));
      box.mergeJson(`${PROGRAM}/locations.json`, { home: undefined });
    }
    const home = join(box.root, "new home");
    if (how === "moved") renameSync(box.home, home);
    else await box.succeed(["cp", "-a", box.home, home]);
    const oldFiles = () => box.exists(box.home) && snapshot(box);
    const before = oldFiles();
    const there = inHome(box, home);

    expect((await box.run(["cswap", "switch", "cy"], there)).stderr).toContain("run: overkit install");
    await install(box, [], there);
    expect(await box.succeed(["overnight", "trust", "--list"], there)).toContain(`${home}/project`);
    expect(await box.succeed(["overnight", "trust"], there)).toContain("my own check");
    expect((await askOnce(box, "hi", { ...there, cwd: home })).text).toBe("Reply from cy.");
    expect((await askOnce(box, "hi", { ...there, command: ["swap-guard", "launch", "--"] })).text).toBe(
      "Reply from bob.",
    );
    expect(await box.succeed(["find", home, "-lname", `${box.home}/*`], there)).toBe("");
    const search = ["grep", "-rlF", `${box.home}/.`, home, "--include=*.json", "--exclude-dir=notes"];
    expect((await box.run(search, there)).stdout).toBe("");
    expect((await overkit(box, ["uninstall", "--purge", "--yes"], there)).code).toBe(0);
    expect([box.exists(`${home}/${PROGRAM}/bin`), oldFiles()]).toEqual([false, before]);
  },
);

test("keychain items follow a home to its new path, once the keychain is unlocked", async () => {
  await using box = new Sandbox({ keychain: true });
  await fillHome(box);
  const items = box.keychain.services();
  const home = join(box.root, "moved");
  renameSync(box.home, home);
  const there = inHome(box, home);
  box.keychain.fault = "locked";
  expect(await box.run(["cswap", "switch", "bob"], there)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("keychain"),
  });
  box.keychain.fault = undefined;
  for (const name of ["bob", "cy", "ann"]) {
    await box.succeed(["cswap", "switch", name], there);
    const { refreshToken } = JSON.parse(box.keychain.read("Claude Code-credentials")).claudeAiOauth;
    expect(box.service.tokens.works(refreshToken)).toBe(true);
  }
  expect(box.keychain.services()).toHaveLength(items.length);
  expect(box.keychain.services().filter((item) => items.includes(item))).toEqual(["Claude Code-credentials"]);
});

test.each([false, true])("the default profile follows its folder there and back (keychain: %p)", async (keychain) => {
  await using box = new Sandbox({ keychain });
  await register(box, "ann", "bob");
  await install(box);
  const move = (from, to) => renameSync(box.path(from), box.path(to));
  move(".claude", "claude");
  move(".claude.json", "claude/.claude.json");
  const env = { CLAUDE_CONFIG_DIR: box.path("claude") };
  await install(box, [], { env });
  expect(accountIn(box, "claude")).toBe("ann");
  await box.succeed(["cswap", "switch", "bob"], { env });
  expect([accountIn(box, "claude"), box.exists(".claude")]).toEqual(["bob", false]);
  expect(box.exists(`${registered(box, "ann").home}/skills/overkit`)).toBe(true);
  move("claude/.claude.json", ".claude.json");
  move("claude", ".claude");
  await box.succeed(["cswap", "switch", "ann"]);
  expect([expectLoginsIntact(box), box.exists("claude")]).toEqual(["ann", false]);
});

test.each([
  ["/home/al/x:/home/alice:/srv/home/al", "/home/al", "/Users/al", "/Users/al/x:/home/alice:/srv/home/al"],
  ["/h/x:/h/new/y", "/h", "/h/new", "/h/new/x:/h/new/y"],
  ["/h/old/x:/h/y", "/h/old", "/h/", "/h/x:/h/y"],
])("in %s, only the folder %s is renamed", (text, from, to, expected) => {
  expect(rebase(text, [[from, to]])).toBe(expected);
});

test("root writes nothing in another user's home", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  // The process is told that it is root. If it really is, the home has to be given to someone else.
  if (process.getuid() === 0) for (const name of [".", ".claude"]) chownSync(box.path(name), 4321, 4321);
  const bun = [process.execPath, "--preload", box.write("../as-root.js", "process.geteuid = () => 0;")];
  const asRoot = (name, ...args) => box.run([...bun, join(import.meta.dir, `../../../bin/${name}.ts`), ...args]);
  const files = () => snapshot(box, ".", /^\.(bun|cache)|^Library/);
  const before = files();
  expect(await asRoot("cswap", "switch", "bob")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("without sudo"),
  });
  expect((await asRoot("swap-guard", "hook", "on-stop")).code).toBe(0);
  expect(files()).toEqual(before);
});

test("a copied home changes nothing through a link that still leads into the original", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  const registry = JSON.stringify({ shop: { installLocation: box.path(".claude/plugins/shop") } });
  box.write("dotfiles/plugins/known_marketplaces.json", registry);
  await box.succeed(["ln", "-s", box.path("dotfiles/plugins"), box.path(".claude/plugins")]);
  const home = join(box.root, "copy");
  await box.succeed(["cp", "-a", box.home, home]);
  expect((await box.run(["cswap", "status"], { env: { HOME: home } })).stderr).toContain("have come along");
  expect(box.read("dotfiles/plugins/known_marketplaces.json")).toBe(registry);
});
