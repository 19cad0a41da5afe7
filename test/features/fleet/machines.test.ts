import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, renameSync, rmSync } from "node:fs";
import { fleetFindings } from "../../../lib/features/fleet/overview.ts";
import { checkHost } from "../../../lib/os/ssh.ts";
import { SERVE_COMMAND, TERMINAL_COMMAND } from "../../../lib/services/remote/protocol.ts";
import { version } from "../../../package.json";
import { register, seat } from "../../app/commands/cswap/setup.ts";
import { commandOf, examined, followAdvice, named } from "../../app/doctor/helpers.ts";
import { contextIn } from "../../support/context.ts";
import { accountIn, readCredentials, writeCredentials } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { otherMachine, SshClient, type SshServer } from "../../support/ssh.ts";
import { waitFor } from "../../support/wait.ts";

let box: Sandbox;
let ssh: SshClient;
let mini: SshServer;
let studio: SshServer;
let tower: SshServer;

beforeAll(async () => {
  box = new Sandbox();
  ssh = new SshClient(box);
  [mini, studio, tower] = await Promise.all([
    otherMachine(ssh, "mini"),
    otherMachine(ssh, "studio"),
    otherMachine(ssh, "tower"),
  ]);
  await register(mini.box, "work", "personal");
});

afterAll(() => box[Symbol.asyncDispose]());

const listed = async () => JSON.parse(await box.succeed(["fleet", "--json"])).machines;
const deadline = (seconds: number) =>
  box.write(".config/overkit/config.toml", `[fleet]\ndeadlineSeconds = ${seconds}\n`);

test("nothing runs until a machine is added", async () => {
  expect(await box.succeed(["fleet"])).toContain("fleet add <host>");
  await box.succeed(["statusline", "--worker", "statusline", '[{"upkeep":true}]']);
  expect(await fleetFindings(contextIn(box))).toEqual([]);
  expect(box.tools.calls("ssh")).toEqual([]);
  expect(await box.succeed(["statusline"])).not.toContain("fleet");
});

test("add explains each way that it can fail", async () => {
  deadline(60);
  const refusal = async () => {
    const { code, stderr } = await box.run(["fleet", "add", "tower"]);
    expect(code).toBe(1);
    return stderr;
  };
  await ssh.introduce("tower", tower, { knowsHost: false });
  expect(await refusal()).toMatch(/host key of tower is not known.*ssh tower true/);
  expect(box.read("../ssh/known_hosts")).not.toContain("tower");
  box.write("../ssh/known_hosts", `tower ${mini.box.read("../sshd/key.pub")}`);
  expect(await refusal()).toContain("host key of tower has changed");
  await ssh.introduce("tower", tower, { hasKey: false });
  expect(await refusal()).toMatch(/none of your SSH keys.*ssh-copy-id tower/);
  await ssh.introduce("tower", tower);
  const program = tower.box.path(".local/lib/overkit/bin/fleet");
  renameSync(program, `${program}.away`);
  for (const shell of ["sh", "zsh", "fish"] as const) {
    tower.useShell(shell);
    expect(await refusal()).toMatch(/overkit is missing on tower.*install\.sh/);
  }
  renameSync(`${program}.away`, program);
  tower.runInstead(`echo '{"fleet":1,"version":"0.0.1","unsupported":true}'`);
  expect(await refusal()).toMatch(/0\.0\.1 on tower is too old.*overkit update/);
  tower.runInstead(`echo '{"fleet":2,"version":"9.0.0","unsupported":true}'`);
  expect(await refusal()).toContain("Update this machine");
  expect(await listed()).toEqual([]);
});

test("a name that is not a plain host name never reaches ssh", async () => {
  const before = box.tools.calls("ssh").length;
  for (const name of ["mini'", '"mini"', "$(touch x)", "mini\ntower", "-oUser=x", "me@-mini", "a b", "%h", ""]) {
    expect((await box.run(["fleet", "add", name])).code).toBeGreaterThan(0);
    expect(() => checkHost(name)).toThrow("is not a host name");
  }
  expect(box.tools.calls("ssh")).toHaveLength(before);
});

test("Tailscale's Macs and Linux machines are suggested", async () => {
  const peer = (name: string, OS: string) => ({ DNSName: `${name}.tail0000.ts.net.`, OS });
  const status = { Peer: { a: peer("mini", "macOS"), b: peer("phone", "iOS"), c: peer("attic", "linux") } };
  box.tools.standIn("tailscale", `cat ${box.writeJson("../state/tailscale.json", status)}`);
  expect((await box.run(["fleet", "add"])).stderr).toContain("On your Tailscale network: attic, mini\n");
});

test("machines are listed through sh, zsh and fish, whatever their start-up files print", async () => {
  studio.useShell("zsh");
  studio.box.write(".zshenv", "printf 'Welcome {'");
  tower.useShell("fish");
  for (const name of ["mini", "studio", "tower"]) expect(await box.succeed(["fleet", "add", name])).toContain("Added");
  const machines = await listed();
  expect(machines).toMatchObject(["mini", "studio", "tower"].map((host) => ({ host, online: true, version })));
  expect(machines[0].state.memoryTotal).toBeGreaterThan(machines[0].state.memoryUsed);
  expect(await box.succeed(["overkit", "fleet"])).toMatch(/^mini +up +0 .* GB +\S+ +● work, personal$/m);
});

test("a machine is not added under a second name", async () => {
  await ssh.introduce("mini.local", mini);
  const { code, stderr } = await box.run(["fleet", "add", "mini.local"]);
  expect(stderr).toMatch(/added as mini\..*fleet remove mini && fleet add mini\.local/);
  expect([code, (await listed()).length]).toEqual([1, 3]);
});

test("the statusline counts machines and sessions from a background refresh, unless hidden", async () => {
  const session = (pid: number, status: string) =>
    mini.box.writeJson(`.claude/sessions/${pid}.json`, { pid, sessionId: `session-${pid}`, status });
  session(process.pid, "busy");
  session(mini.box.start(["cat"]).pid, "idle");
  rmSync(box.path(".local/share/overkit/notes"), { recursive: true });
  await waitFor(async () => (await box.succeed(["statusline"])).includes("↳ fleet 3/3 machines · 2 sessions"));
  expect(await box.succeed(["statusline"], { env: { SWAP_HIDE_FLEET: "1" } })).not.toContain("fleet");
  expect(await box.succeed(["fleet"])).toMatch(/^mini +up +2 \(1 busy\)/m);
});

test("a machine that hangs or is down shows its last state without delaying the others", async () => {
  // It says nothing for as long as its connection lasts, so only the deadline can end the wait.
  studio.runInstead("while kill -0 $PPID; do sleep 1; done");
  await tower.stop();
  await ssh.disconnect();
  deadline(3);
  const text = await box.succeed(["fleet"]);
  deadline(60);
  expect(text).toMatch(/^mini +up .*\nstudio +offline, as of 0m ago +0 .* GB.*\ntower +offline, as of 0m ago/m);
  expect(text).toContain("studio did not answer in 3 s");
  expect(text).toMatch(/tower cannot be reached .*refused/);
  expect(await box.succeed(["statusline"])).toContain("1/3 machines");
  await tower.start();
});

test("a garbled or endless reply is that machine's error alone", async () => {
  tower.runInstead("exec yes");
  for (const reply of ['{"fleet":1,"version":"1.0.0","output":{"state":7}}', '{"fleet":1,"vers', "\x1b[2J"]) {
    studio.runInstead(`cat ${studio.box.write("reply", reply)}`);
    expect(await listed()).toMatchObject([
      { online: true },
      { error: { kind: "garbled" } },
      { error: { kind: "huge" } },
    ]);
  }
});

test("an offline machine, an older version and a dead login are each reported with a fix", async () => {
  await tower.stop();
  await ssh.disconnect();
  const older = `"$HOME/.local/bin/fleet" serve | sed 's/"version":"[^"]*"/"version":"0.0.1"/'`;
  studio.runInstead(`export HOME=${studio.box.home}; ${older}`);
  const credentials = readCredentials(mini.box);
  Object.assign(credentials?.claudeAiOauth ?? {}, { refreshTokenExpiresAt: 1000 });
  if (credentials) writeCredentials(mini.box, credentials);
  expect(await fleetFindings(contextIn(box))).toEqual([
    { problem: "The login of work on mini is dead (expired).", fix: "fleet login mini 1" },
    { problem: expect.stringContaining("studio has overkit 0.0.1"), fix: expect.stringContaining("overkit update") },
    { problem: expect.stringContaining("tower cannot be reached"), fix: "ssh tower true", advice: expect.any(String) },
  ]);
  const offline = named(await examined(box, "Fleet"), /tower cannot be reached/);
  expect(offline.fix).toBe("Check that it is on and has Remote Login or sshd: ssh tower true");
  await tower.start();
  await followAdvice(box, offline);
  expect(JSON.stringify(await examined(box, "Fleet"))).not.toContain("tower");

  box.service.browserAccount = seat(box, "work");
  const terminal = box.terminal(["fleet", "login", "mini", "work"]);
  expect(await terminal.exitCode()).toBe(0);
  expect(terminal.history()).toContain("Signed in again to work");
  expect(accountIn(mini.box)).toBe("work");
  expect(await box.succeed(["fleet"])).not.toContain("is dead");
  expect([...new Set(mini.commands())]).toEqual([SERVE_COMMAND, TERMINAL_COMMAND]);

  studio.runInstead(`[ -t 0 ] && exit 255; echo '{"fleet":1,"version":"1.0.0","output":{}}'`);
  await box.terminal(["fleet", "login", "studio", "work"]).waitForScreen("The connection to studio was lost.");
});

test("a host key that is no longer known is accepted by the command that doctor prints", async () => {
  await ssh.introduce("tower", tower, { knowsHost: false });
  await ssh.disconnect();
  const terminal = box.terminal(["bash", "-c", commandOf(named(await examined(box, "Fleet"), /host key of tower/))]);
  await terminal.waitForScreen("continue connecting");
  terminal.type("yes\r");
  expect(await terminal.exitCode()).toBe(0);
  expect(JSON.stringify(await examined(box, "Fleet"))).not.toContain("tower");
});

test("doctor reports each other failure of a machine until it is fixed", async () => {
  const program = tower.box.path(".local/lib/overkit/bin/fleet");
  const faults: [RegExp, string, () => unknown][] = [
    [
      /host key of tower has changed/,
      "ssh tower true",
      () => box.write("../ssh/known_hosts", `tower ${mini.box.read("../sshd/key.pub")}`),
    ],
    [
      /tower accepted none of your SSH keys/,
      "ssh-copy-id tower",
      () => ssh.introduce("tower", tower, { hasKey: false }),
    ],
    [/overkit is missing on tower/, "install.sh", () => renameSync(program, `${program}.away`)],
    [
      /on tower is too new/,
      "overkit update",
      () => tower.runInstead(`echo '{"fleet":2,"version":"9.0.0","unsupported":true}'`),
    ],
    [/reply from tower makes no sense/, "overkit doctor", () => tower.runInstead(`echo '{"fleet":1,"vers'`)],
    [/reply from tower is over the limit/, "ssh tower true", () => tower.runInstead("exec yes")],
    [
      /tower did not answer/,
      "ssh tower true",
      () => {
        deadline(2);
        tower.runInstead("while kill -0 $PPID; do sleep 1; done");
      },
    ],
  ];
  for (const [problem, advice, cause] of faults) {
    await cause();
    await ssh.disconnect();
    expect(named(await examined(box, "Fleet"), problem).fix).toContain(advice);
    deadline(60);
    await ssh.introduce("tower", tower);
    tower.useShell("sh");
    if (existsSync(`${program}.away`)) renameSync(`${program}.away`, program);
    expect(JSON.stringify(await examined(box, "Fleet"))).not.toContain("tower");
  }
});

test("a removed machine is no longer asked or counted", async () => {
  for (const name of ["TOWER", "studio"]) await box.succeed(["fleet", "remove", name]);
  expect(await listed()).toMatchObject([{ host: "mini" }]);
  expect(await box.succeed(["statusline"])).toContain("1/1 machine ");
});
