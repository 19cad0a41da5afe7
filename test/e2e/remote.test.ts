import { afterAll, beforeAll, expect, test } from "bun:test";
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { SERVE_COMMAND, TERMINAL_COMMAND } from "../../lib/services/remote/protocol.ts";
import { register } from "../app/commands/cswap/setup.ts";
import { handOff, installedBox, packageText, writing } from "../features/handoff/helpers.ts";
import { openClaude } from "../support/claude.ts";
import { contextIn } from "../support/context.ts";
import { logIn, trustFolder } from "../support/logins.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { otherMachine, SshClient, type SshServer } from "../support/ssh.ts";
import { waitFor } from "../support/wait.ts";

let box: Sandbox;
let mini: SshServer;

beforeAll(async () => {
  box = await installedBox({ ".config/overkit/config.toml": "[fleet]\ndeadlineSeconds = 60\n" });
  mini = await otherMachine(new SshClient(box), "mini");
  await register(mini.box, "there", "client");
  await box.succeed(["fleet", "add", "mini"]);
});

afterAll(async () => {
  // Background sessions belong to the client's own supervisor, which no sandbox started.
  const homes = readRoster(contextIn(mini.box)).accounts.map(({ home }) => home);
  for (const CLAUDE_CONFIG_DIR of [undefined, ...homes]) {
    await mini.box.run(["claude", "daemon", "stop", "--any"], { env: { CLAUDE_CONFIG_DIR } });
  }
  await box[Symbol.asyncDispose]();
});

const remote = (...args: string[]) => box.run(["fleet", "remote", ...args]);
const sessions = async () => JSON.parse((await remote("list", "mini", "--json")).stdout).sessions;
// A background session also has the model judge its state, in requests that quote the conversation.
const firstRequestFor = (goal: string) =>
  box.service.waitForRequest(({ text }) => text.includes("cc_turn_origin=human") && text.includes(`Task: ${goal}`));

test("no shell interprets a remote session's goal or folder", async () => {
  const goal = `--version it's "quoted" $(touch pwned) \`touch pwned\`; touch pwned\nsecond line`;
  const folder = `-a 'b' "c" $(touch pwned)\nd`;
  const start = () => remote("start", "mini", `--dir=~/${folder}`, "--", goal);
  expect((await start()).stderr).toContain("There is no folder ~/-a 'b'");
  mini.box.write(`${folder}/file`, "");
  expect((await start()).stderr).toMatch(/has not been told to trust .*start claude once in that folder/);
  expect(mini.box.readJson(".claude.json").projects[mini.box.path(folder)]?.hasTrustDialogAccepted).toBeFalsy();

  trustFolder(mini.box, folder);
  expect((await start()).stdout).toContain("If it connects");
  expect((await sessions())[0].status).not.toBe("stopped");
  expect((await firstRequestFor(goal)).text).toContain("second line");
  const [{ id, name }] = await sessions();
  expect(name).toStartWith(`mini: --version it's "quoted"`);
  const job = mini.box.readJson(`.claude/jobs/${id}/state.json`);
  expect(job.cwd).toBe(mini.box.path(folder));
  expect(job.respawnFlags.join(" ")).toContain("--remote-control");

  const terminal = box.terminal(["overkit", "remote", "attach", "mini"]);
  await terminal.waitForScreen("Reply from there.");
  terminal.type("\x1a");
  expect(await terminal.exitCode()).toBe(0);
  expect((await remote("stop", "mini", "'; touch pwned")).stderr).toContain("There is no background session like");
  expect((await remote("stop", "mini", "quoted")).code).toBe(0);
  await waitFor(async () => (await sessions())[0].status === "stopped");
  expect((await remote("logs", "mini")).stdout).toBe(`You: Task: ${goal}\n\nClaude: Reply from there.\n`);

  expect([...new Set(mini.commands())]).toEqual([SERVE_COMMAND, TERMINAL_COMMAND]);
  expect(await box.succeed(["find", box.root, mini.box.root, "-name", "pwned"])).toBe("");
});

test("a package reaches the other machine's session, or else stays here", async () => {
  const claude = await openClaude(box);
  box.service.script = writing(packageText("the heron", `${"A long line. ".repeat(600)}Marker-7141 is half done.`));
  mini.runInstead("exit 255");
  const failure = await handOff(box, claude, "/handoff mini");
  const [, path = ""] = /The package is still here.*handoff save mini < (\S+)/.exec(failure) ?? [];
  expect(box.read(path)).toContain("Marker-7141");

  // Claude Code is not on this PATH either.
  mini.useShell("sh", "/usr/bin:/bin");
  await claude.waitUntilIdle();
  expect(await handOff(box, claude, "/handoff Mini")).toContain('Started "mini: the heron" on mini in ~/project');
  const { text, account } = await firstRequestFor("the heron");
  expect(account).toBe("there");
  expect(text.match(/Marker-7141/g)).toHaveLength(1);
  expect(text).toContain(`working directory: ${mini.box.project}`);
  const history = async (machine: Sandbox) =>
    JSON.parse(await machine.succeed(["swap-guard", "handoff", "history", "--json"])).handoffs;
  const [kept] = await history(mini.box);
  expect(kept.state).toBe("loaded");
  expect(mini.box.read(kept.path)).toContain("Marker-7141");
  expect(await history(box)).toMatchObject([{ state: "sent" }, { state: "replaced" }]);

  await claude.waitUntilIdle();
  await claude.submit("/swap remote mini add a help page; force it");
  await claude.waitForScreen('Started "mini: add a help page');
  expect((await firstRequestFor("add a help")).text).toContain("a help page; force it");
  expect((await remote("stop", "mini")).stderr).toContain("Several sessions fit");
  await claude.submit("/swap remote stop mini help page");
  await claude.waitForScreen('Stopped "mini: add a help page');
  await claude.submit("/swap remote mini tidy up --dir ~/elsewhere");
  await claude.waitForScreen("There is no folder ~/elsewhere on mini");
});

test("a very long package arrives with its goal and next steps", async () => {
  await mini.box.succeed(["cswap", "map", "client", mini.box.project]);
  const state = Array.from({ length: 9000 }, (_, index) => `Line ${index} of a very long account of the state.`);
  await box.succeed(["swap-guard", "handoff", "save", "mini"], { stdin: packageText("the otter", state.join("\n")) });
  const { text, account } = await firstRequestFor("the otter");
  expect(account).toBe("client");
  expect((await remote("stop", "mini", "otter")).code).toBe(0);
  expect(text).toMatch(/Finish the otter\..*1\. Run the tests\./s);
});

test("a job that was queued on another machine can be taken off again", async () => {
  const overnight = (...args: string[]) => box.succeed(["overnight", ...args, "--on", "mini"]);
  const { job } = JSON.parse(await overnight("add", "why?", "--account", "there", "--json"));
  expect(await overnight("remove", job.id)).toMatch(/^mini: Removed \w+: why\?/);
  expect(JSON.parse(await overnight("list", "--json")).jobs).toEqual([]);
});

test("mapped work goes to another machine only on an account of its pool", async () => {
  const seat = box.service.addAccount("seat", { plan: "team" });
  const addSeat = async (machine: Sandbox) => {
    const { live } = readRoster(contextIn(machine));
    logIn(machine, seat);
    await machine.succeed(["cswap", "add"]);
    if (live) await machine.succeed(["cswap", "switch", String(live.number), "--yes"]);
  };
  for (const machine of [box, mini.box]) machine.write("acme/file", "");
  trustFolder(mini.box, "acme");
  await addSeat(box);
  await box.succeed(["cswap", "map", "seat", "~/acme"]);
  const start = () => remote("start", "mini", "--dir=~/acme", "--", "the merger");
  expect((await start()).stderr).toContain("mapped to a pool that the folder cannot use there");
  await addSeat(mini.box);
  await start();
  expect((await firstRequestFor("the merger")).account).toBe("seat");
});
