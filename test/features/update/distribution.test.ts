import { afterAll, expect, test } from "bun:test";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { thisPlatform } from "../../../lib/features/update/checksums.ts";
import { version } from "../../../package.json";
import { packArchive, packNpm, writeChecksums } from "../../../scripts/release/pack.ts";
import { register, seat } from "../../app/commands/cswap/setup.ts";
import { PROGRAM, snapshot } from "../../app/install/helpers.ts";
import { compiledKit } from "../../support/build.ts";
import { Conversation, openClaude } from "../../support/claude.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { otherMachine, SshClient } from "../../support/ssh.ts";
import { limitMidTask } from "../../support/task.ts";
import { Builder, NEXT, nextCheckout, releaseIn } from "./releases.ts";

const builder = new Builder();
afterAll(() => builder[Symbol.dispose]());

async function expectHotSwap(box: Sandbox) {
  await register(box, "ann", "bob");
  await using conversation = new Conversation(box);
  expect((await conversation.ask("hello")).text).toBe("Reply from ann.");
  await conversation.ask("/swap bob");
  expect((await conversation.ask("again")).text).toBe("Reply from bob.");
  expect(box.service.requests("turn")).toHaveLength(2);
}

async function updateCheck(box: Sandbox) {
  return JSON.parse(await box.succeed(["overkit", "update", "--check", "--json"]));
}

test("an install from a git clone works and updates after the clone is deleted", async () => {
  await using box = new Sandbox({ kit: false });
  builder.joins(box);
  const origin = nextCheckout(box, "origin");
  const commit = "git add . && git -c user.name=a -c user.email=a@example.com commit -qm next";
  await box.succeed(["sh", "-c", `git init -qb main && ${commit}`], { cwd: origin });
  await box.succeed(["git", "clone", `file://${origin}`, box.path("my clone")]);
  logIn(box, box.service.addAccount("cat"));
  box.writeJson(".claude/settings.json", { statusLine: { type: "command", command: "mine" } });

  expect(await box.succeed([box.path("my clone/install.sh"), "--statusline"])).toContain("Registered cat@example.com");
  expect(box.tools.calls("bun").find(([verb]) => verb === "install")).toContain("--production");
  await box.succeed(["cswap", "move", "cat", "3"]);
  rmSync(box.path("my clone"), { recursive: true });
  renameSync(origin, `${origin}-away`);
  await expectHotSwap(box);
  const { command } = box.readJson(".claude/settings.json").statusLine;
  expect(await box.succeed(["sh", "-c", command], { stdin: "{}" })).toContain("bob");

  renameSync(`${origin}-away`, origin);
  rmSync(box.path(".local/bin/ccherd"));
  await box.succeed(["overkit", "update", "--force"]);
  expect(await box.succeed(["ccherd", "--version"])).toBe(`ccherd ${NEXT}\n`);
  expect(box.readJson(".claude/settings.json").statusLine.command).toBe(command);
  box.mergeJson("origin/package.json", { version: "100.0.0" });
  await box.succeed(["sh", "-c", commit], { cwd: origin });
  expect(await updateCheck(box)).toMatchObject({ latest: "100.0.0", source: `git+file://${origin}#main` });
});

test("an install from the npm tarball updates from npm's copy without depending on it", async () => {
  await using box = new Sandbox({ kit: false });
  builder.joins(box);
  for (const name of ["npm", "node"]) box.tools.link(name, Bun.which(name) ?? name);
  const tarball = await packNpm(releaseIn(box, NEXT, nextCheckout(box, "checkout")));
  rmSync(box.path("checkout"), { recursive: true });
  const prefix = box.path("npm prefix");
  await box.succeed(["npm", "install", "--global", "--offline", "--prefix", prefix, tarball]);

  const command = join(prefix, "bin/overkit");
  expect((await box.run([command, "doctor"])).stderr).toContain("Run: overkit install");
  await box.succeed([command, "install"]);
  expect(await box.succeed([command, "--version"])).toBe(`overkit ${NEXT}\n`);
  box.mergeJson(join(prefix, "lib/node_modules/overkit/source/package.json"), { version: "100.0.0" });
  expect(await updateCheck(box)).toMatchObject({ latest: "100.0.0", available: true });
  rmSync(prefix, { recursive: true });
  await expectHotSwap(box);
});

test("npm installs a working overkit from a git URL", async () => {
  await using box = new Sandbox({ kit: false });
  builder.joins(box);
  for (const name of ["npm", "node"]) box.tools.link(name, Bun.which(name) ?? name);
  const origin = nextCheckout(box, "origin");
  // There is no registry for npm to fetch these from. The build gets them from the stand-in for `bun install`.
  box.mergeJson(join(origin, "package.json"), { dependencies: undefined });
  const commit = "git init -qb main && git add . && git -c user.name=a -c user.email=a@example.com commit -qm next";
  await box.succeed(["sh", "-c", commit], { cwd: origin });
  const prefix = box.path("npm prefix");
  await box.succeed(["npm", "install", "--global", "--offline", "--prefix", prefix, `git+file://${origin}`]);

  await box.succeed([join(prefix, "bin/overkit"), "install"]);
  expect(await box.succeed(["cswap", "--version"])).toBe(`cswap ${NEXT}\n`);
});

test("an install from an archive updates under an open session and across the fleet", async () => {
  await using box = new Sandbox({ kit: false });
  const current = releaseIn(box, version);
  const archive = await packArchive(current, thisPlatform(), join(compiledKit(), "overkit"));
  await writeChecksums(current.out);
  await box.succeed(["tar", "-xzf", archive], { cwd: current.out });
  const unpacked = archive.replace(".tar.gz", "");
  expect(box.read(join(unpacked, "THIRD-PARTY-NOTICES"))).toMatch(
    /sandbox-runtime .*changed.*Apache License.*node-forge/s,
  );
  for (const name of ["bun", "node", "npm"]) box.tools.standIn(name, "exit 127");
  await box.succeed([join(unpacked, "install.sh")]);
  for (const path of [unpacked, archive]) rmSync(path, { recursive: true });
  await register(box, "ann", "bob");
  await box.succeed(["overkit", "config", "set", "autoswitch.threshold", "77"]);

  builder.joins(box);
  const checkout = nextCheckout(box, "checkout");
  await box.succeed([join(checkout, "install.sh"), "--dry-run"]);
  await packArchive(releaseIn(box, NEXT, checkout), thisPlatform(), join(checkout, "dist/overkit"));
  await writeChecksums(current.out);
  rmSync(checkout, { recursive: true });
  box.tools.standIn("bun", "exit 127");
  // The first finds the new version, and the second passes it to the renders.
  for (const _ of [1, 2]) await box.succeed(["statusline", "--worker", "statusline", '[{"upkeep":true}]']);

  const claude = await openClaude(box, { rows: 60 });
  expect((await claude.ask("the first question")).account).toBe("ann");
  await claude.waitForScreen(`overkit ${NEXT} available`);
  await claude.submit("/swap bob");
  await claude.waitForScreen("Switched to bob.");
  expect((await claude.ask("the second question")).account).toBe("bob");

  const data = async () => ({
    history: await box.succeed(["cswap", "history", "--json"]),
    settings: [snapshot(box, ".config/overkit"), box.read(".claude/settings.json")],
    source: box.read(`${PROGRAM}/source.json`),
  });
  const before = await data();
  await box.succeed(["cswap", "upgrade"]);
  for (const name of ["overkit", `${box.path(PROGRAM)}/bin/swap-guard`]) {
    expect(await box.succeed([name, "--version"])).toEndWith(` ${NEXT}\n`);
  }
  expect(await data()).toEqual(before);

  await claude.submit("/swap ann");
  await claude.waitForScreen("Switched to ann.");
  const third = await claude.ask("the third question");
  expect([third.account, third.text.includes("the first question")]).toEqual(["ann", true]);
  await claude.waitUntil(() => /ann \[1\/2\]/.test(claude.screen()) && !claude.screen().includes(`${NEXT} available`));
  const task = limitMidTask(box.service, seat(box, "ann"), "week");
  await claude.submit(task.prompt);
  await task.finished();
  expect(task.route()).toEqual(["ann 200", "ann 429", "bob 200", "bob 200"]);

  const mini = await otherMachine(new SshClient(box), "mini");
  mini.box.writeJson(`${PROGRAM}/source.json`, { source: current.out });
  await box.succeed(["fleet", "add", "mini"]);
  const advice = /mini has overkit \S+, not 99.*\n +Run: (.*)/.exec((await box.run(["overkit", "doctor"])).stdout)?.[1];
  expect(await box.terminal(["bash", "-c", advice ?? "false"]).exitCode()).toBe(0);
  expect((await box.run(["overkit", "doctor"])).stdout).toMatch(/✓ Fleet +1 machine answering/);
});
