// What only a Mac does, in the Mac mode. Other end-to-end tests run in it too, and keychain.test.ts has the stores.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { totalmem } from "node:os";
import { readMoves } from "../../lib/accounts/logins/moves.ts";
import { readUsage } from "../../lib/accounts/usage/record.ts";
import { HOUR } from "../../lib/core/time.ts";
import { launchd } from "../../lib/os/schedulers.ts";
import { tailnetMachines } from "../../lib/os/tailscale.ts";
import { register, registerNext, seat } from "../app/commands/cswap/setup.ts";
import { installedBoxWith } from "../features/swap/account-sandbox.ts";
import { openClaude } from "../support/claude.ts";
import { contextIn } from "../support/context.ts";
import { accountIn, logIn } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";
import { otherMachine, SshClient } from "../support/ssh.ts";
import { limitMidTask } from "../support/task.ts";

const FOUR = { one: {}, two: {}, three: { usage: { week: 30 } }, four: { usage: { week: 50 } } };
const WIDE = { columns: 200, rows: 60 };

test("of four accounts, a 5-hour and a weekly limit each block one, and the turn waits out the cache", async () => {
  await using box = await installedBoxWith(FOUR, { mac: true, env: { OVERKIT_KEYCHAIN_CACHE_MS: "5000" } });
  const claude = await openClaude(box, WIDE);
  for (const [from, limit, to] of [
    ["one", "fiveHour", "two"],
    ["two", "week", "three"],
  ] as const) {
    const task = limitMidTask(box.service, box.seats[from], limit);
    await claude.submit(task.prompt);
    await claude.waitForScreen(`Waiting for Claude Code to read the login of ${to}`);
    await claude.waitForScreen(task.report);
    await claude.waitUntilIdle();
    expect(task.route()).toEqual([`${from} 200`, `${from} 429`, `${from} 429`, `${to} 200`, `${to} 200`]);
    const { windows } = readUsage(box.ctx, box.account(to).id);
    expect([box.blocks(to), windows.filter(({ percent }) => percent >= 100)]).toEqual([[], []]);
  }
  expect(claude.screen()).not.toMatch(/hit your|What do you want|API Error/);
  expect(box.switches()).toEqual(["cap: one > two", "cap: two > three"]);
  const blocked = (["one", "two", "three", "four"] as const).map((name) => box.blocks(name).map(({ kind }) => kind));
  expect(blocked).toEqual([["five_hour"], ["weekly"], [], []]);
});

test("a team seat's turn waits out the cache too, although its second refusal has no visible cause", async () => {
  const team = { plan: "teamPremium", organization: "Acme" } as const;
  await using box = await installedBoxWith({ one: team, two: team }, { mac: true });
  const claude = await openClaude(box, WIDE);
  const task = limitMidTask(box.service, box.seats.one, "week");
  await claude.submit(task.prompt);
  await claude.waitForScreen(task.report);
  expect([box.switches(), box.blocks("two")]).toEqual([["cap: one > two"], []]);
});

test("without function hooks, a refusal of the cached login is charged to no other account, here or in the fleet", async () => {
  await using box = await installedBoxWith(FOUR, { mac: true, env: { OVERKIT_KEYCHAIN_CACHE_MS: "6000" } });
  rmSync(box.path(".claude/skills/overkit-commands"), { recursive: true });
  const { box: studio } = await otherMachine(new SshClient(box), "studio");
  for (const name of ["four", "two"]) {
    logIn(studio, seat(studio, name));
    await studio.succeed(["cswap", "add"]);
  }
  await box.succeed(["fleet", "add", "studio"]);
  const claude = await openClaude(box, WIDE);
  await claude.ask("hello");
  box.seats.one.cap("fiveHour", { resetsAt: Date.now() + 2 * HOUR });
  // The first wake carries the old token, while the transcript already names the new account.
  await claude.submit("refused");
  await claude.waitForScreen("Reply from two.");
  expect(box.turns()).toEqual(["one 200", "one 429", "one 429", "two 200"]);
  expect([box.switches(), box.blocks("two")]).toEqual([["cap: one > two"], []]);
  expect(readMoves(contextIn(studio)).map(({ trigger }) => trigger)).not.toContain("fleet");
});

test("a Mac whose keychain is locked to ssh is listed, says what a swap needs, and asks for its password at a sign-in", async () => {
  await using box = new Sandbox();
  await box.succeed(["overkit", "install"]);
  const { box: mini } = await otherMachine(new SshClient(box), "mini", { mac: true });
  await register(mini, "ann", "bob");
  mini.keychain.fault = "ssh";
  await box.succeed(["fleet", "add", "mini"]);
  const listed = await box.succeed(["fleet", "--json"]);
  expect(listed).toContain("ann");
  if (process.platform === "linux") expect(listed).toContain(String(totalmem() - Math.round(totalmem() * 0.75)));
  expect((await box.run(["fleet", "swap", "--yes"])).stdout).toMatch(/with ssh.*security unlock-keychain/);
  expect((await box.run(["fleet", "remote", "start", "mini", "Tidy up"])).stderr).toContain("unlock-keychain");

  box.service.browserAccount = seat(box, "bob");
  const terminal = box.terminal(["fleet", "login", "mini", "bob"], WIDE);
  await terminal.waitForScreen("password to unlock");
  await terminal.submit("secret");
  await terminal.waitForScreen("Signed in again to bob");
  expect(accountIn(mini)).toBe("ann");
});

test("a session whose process id has gone to another process is not listed", async () => {
  await using box = new Sandbox({ mac: true });
  await registerNext(box, "ann");
  const { pid } = box.start(["sleep", "600"]);
  const started = (await box.succeed(["ps", "-o", "lstart=", "-p", String(pid)], { env: { LC_ALL: "C" } })).trim();
  const isListed = async (procStart) => {
    box.writeJson(`.claude/sessions/${pid}.json`, { pid, procStart, sessionId: "s", name: "ghost", status: "busy" });
    return (await box.succeed(["ccherd", "sessions", "--json"])).includes("ghost");
  };
  expect([await isListed(started), await isListed("Mon Jan  5 09:00:00 2026")]).toEqual([true, false]);
});

test.if(process.platform === "linux")("the agent is loaded again although launchd is slow to unload it", async () => {
  await using box = new Sandbox({ mac: true, env: { OVERKIT_SCHEDULER: "launchd" } });
  await box.succeed(["overkit", "install"]);
  await launchd.register(contextIn(box), []);
  const verbs = box.tools.calls("launchctl").map(([verb]) => verb);
  expect(verbs.slice(verbs.lastIndexOf("bootout"))).toContain("bootstrap");
  expect(await launchd.isRegistered(contextIn(box), [])).toBe(true);
});

test("a coding job is refused in a folder that macOS keeps from background jobs", async () => {
  await using box = new Sandbox({ mac: true });
  await registerNext(box, "ann");
  for (const [folder, code] of [
    ["Documents/app", 1],
    ["Library/Mobile Documents/app", 1],
    ["Documents-old/app", 0],
  ] as const) {
    await box.succeed(["git", "init", "-q", box.path(folder)]);
    const author = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"];
    await box.succeed(["git", ...author, "commit", "--allow-empty", "-m", "Start"], { cwd: folder });
    await box.succeed(["overnight", "trust", box.path(folder)]);
    const added = await box.run(["overnight", "add", "Tidy up", "--repo", box.path(folder)]);
    expect([added.code, added.stderr.includes("Move or clone")]).toEqual([code, code === 1]);
  }
});

test("a notification is not said to be sent, and Tailscale's app is asked as a command", async () => {
  await using box = new Sandbox({ mac: true });
  expect(await box.succeed(["swap-guard", "notify"])).toMatch(/^Handed to macOS.*Script Editor/);
  const status = JSON.stringify({ Peer: { a: { DNSName: "mini.example.ts.net.", OS: "macOS" } } });
  box.tools.standIn("tailscale", `[ "$TAILSCALE_BE_CLI" = 1 ] && echo '${status}'`);
  expect(await tailnetMachines(contextIn(box))).toEqual(["mini"]);
});
