// The moments around a renewal, with the real client: idle sessions, full disks, paused processes and copied data.
import { expect, spyOn, test } from "bun:test";
import { mkdirSync, statSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { readSpare } from "../../lib/accounts/logins/spares.ts";
import { DAY, HOUR } from "../../lib/core/time.ts";
import * as notifications from "../../lib/os/notify.ts";
import { warnOfLogins } from "../../lib/services/scheduler/logins.ts";
import { expectLoginsIntact } from "../app/commands/cswap/expect-logins.ts";
import { register, registered, seat } from "../app/commands/cswap/setup.ts";
import { askOnce, Conversation, openClaude } from "../support/claude.ts";
import { logInToCodex, setUpCodex } from "../support/codex.ts";
import { contextIn } from "../support/context.ts";
import { accountIn, expireAccessToken, readCredentials } from "../support/logins.ts";
import { MODES } from "../support/mac.ts";
import { Sandbox } from "../support/sandbox.ts";
import { waitFor } from "../support/wait.ts";

const onLinux = test.if(process.platform === "linux");
const ON_FULL_DISK = ["sh", "-c", `trap '' XFSZ; ulimit -f 1000; exec "$@"`, "sh"];
const LAUNCH = ["swap-guard", "launch", "--", "-p", "hello"];
const MACHINE = ".local/share/overkit/login-machine.json";

async function pair(options?) {
  const box = new Sandbox(options);
  await register(box, "ann", "bob");
  return box;
}

async function idleSession(options?) {
  const box = await pair(options);
  box.writeJson(".claude/settings.json", { statusLine: { type: "command", command: "echo mine" } });
  await box.succeed(["overkit", "config", "set", "tick.enabled", "false"]);
  await box.succeed(["overkit", "install"]);
  return { box, claude: await openClaude(box) };
}

// The client renews the login for this command, which runs no hook.
async function renewUnseen(box) {
  const before = box.service.requests("refresh").length;
  expireAccessToken(box);
  await box.succeed(["claude", "mcp", "list"]);
  await waitFor(() => box.service.requests("refresh").length > before && hasWorkingLogin(box));
}

const hasWorkingLogin = (box) => box.service.tokens.works(readCredentials(box)?.claudeAiOauth.refreshToken);

async function hasWorkingSpare(box) {
  const spare = await readSpare(contextIn(box), registered(box, "ann").id);
  return box.service.tokens.works(spare.login.record.claudeAiOauth.refreshToken);
}

function ageLocks(box) {
  for (const lock of [".claude/.oauth_refresh.lock", ".claude.lock"])
    utimesSync(box.path(lock), new Date(), new Date(Date.now() - 600_000));
}

onLinux("a renewal beside an idle session is saved with no statusline or tick, also after a cd", async () => {
  const { box, claude } = await idleSession();
  await using _box = box;
  await renewUnseen(box);
  await waitFor(() => hasWorkingSpare(box));
  mkdirSync(`${box.project}/sub`);
  box.service.script = ({ toolResults }) =>
    toolResults.length > 0 ? "done" : { tools: [{ name: "Bash", input: { command: "cd sub" } }] };
  await claude.ask("move");
  await renewUnseen(box);
  await waitFor(() => hasWorkingSpare(box));
});

test("on a Mac, /login first saves a renewal that nothing has seen", async () => {
  const { box, claude } = await idleSession({ mac: true });
  await using _box = box;
  await renewUnseen(box);
  await claude.submit("/login");
  await claude.waitForScreen("Select login");
  expect(await hasWorkingSpare(box)).toBe(true);
});

test.each(MODES)("$mode: the tick renews a login that falls due just after a probe", async ({ mac }) => {
  await using box = await pair({ mac });
  await box.succeed(["cswap", "list"]);
  expireAccessToken(box);
  await box.succeed(["overkit", "tick", "keepalive"]);
  expect(box.service.requests("refresh")).toHaveLength(1);
  expect((await askOnce(box, "hello", { dir: registered(box, "ann").home })).isError).toBe(false);
});

onLinux("on a full disk, the shell's claude warns, and with a renewal due neither it nor codex starts", async () => {
  await using box = await pair();
  logInToCodex(box, await setUpCodex(box), "cy");
  const warned = await box.run([...ON_FULL_DISK, ...LAUNCH]);
  expect(warned).toMatchObject({ code: 0, stderr: expect.stringContaining("next renewal") });
  expireAccessToken(box);
  expireAccessToken(box, registered(box, "bob").home);
  for (const command of [LAUNCH, ["codex-swap", "run", "--", "exec", "hello"], ["cswap", "switch", "bob"]]) {
    const refused = await box.run([...ON_FULL_DISK, ...command]);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("could not be saved") });
  }
  expect(box.service.requests("refresh")).toEqual([]);
});

onLinux("a client that is suspended in a renewal keeps its locks, and no second client is started", async () => {
  await using box = await pair();
  expireAccessToken(box);
  using refresh = box.service.hold("refresh");
  const conversation = new Conversation(box);
  const answer = conversation.ask("hello");
  await refresh.reached();
  conversation.process.kill("SIGSTOP");
  refresh.release();
  // The client gives its renewal up if it finds that its locks were touched.
  const locks = [".claude/.oauth_refresh.lock", ".claude.lock"].map((path) => [
    box.path(path),
    statSync(box.path(path)),
  ]);
  ageLocks(box);
  for (const { stderr } of await Promise.all([box.run(["cswap", "switch", "bob"]), box.run(LAUNCH)])) {
    expect(stderr).toContain(`kill -CONT ${conversation.process.pid}`);
  }
  for (const [path, { atime, mtime }] of locks) utimesSync(path, atime, mtime);
  conversation.process.kill("SIGCONT");
  expect((await answer).isError).toBe(false);
  await conversation.end();
  await box.succeed(["cswap", "switch", "bob"]);
  expect(expectLoginsIntact(box)).toBe("bob");
});

onLinux("a switch that is suspended before a write keeps what a client renews meanwhile", async () => {
  await using box = await pair();
  expireAccessToken(box);
  await box.succeed(["cswap", "list", "--cached"]);
  // It stops on flushing the incoming login to a file named after the process. With -D that keeps the shell's id.
  const trace =
    'exec strace -D -o /dev/null -P "$HOME/.claude/.credentials.json.$$.tmp" -e inject=fsync:signal=STOP:when=1';
  const switching = box.start(["sh", "-c", `${trace} cswap switch bob`]);
  await switching.waitUntil(() => box.exists(`.claude/.credentials.json.${switching.pid}.tmp`), "its write");
  ageLocks(box);
  for (const lock of [".claude/.storage-write.lock", ".claude.json.lock"]) utimesSync(box.path(lock), 1, 1);
  expect((await askOnce(box, "hello")).isError).toBe(false);
  expect(box.service.requests("refresh")).toHaveLength(1);
  switching.kill("SIGCONT");
  expect((await switching.result()).code).toBe(0);
  expect(expectLoginsIntact(box)).toBe("bob");
});

async function copy(options?) {
  const box = await pair(options);
  const [recorded] = box.readJson(MACHINE);
  box.writeJson(MACHINE, [{ id: "another", name: "old-laptop", folder: recorded.folder + 1 }]);
  for (const dir of [undefined, registered(box, "bob").home]) expireAccessToken(box, dir);
  return box;
}

test("a copy on another machine renews nothing until the user gives it the logins", async () => {
  await using box = await copy();
  await box.succeed(["overkit", "tick", "keepalive"]);
  const commands = ["cswap list", "cswap switch bob", "cswap run bob -- -p hello", "codex-swap run", "overkit doctor"];
  for (const command of [LAUNCH, ...commands.map((line) => line.split(" "))]) {
    const { stdout, stderr } = await box.run(command);
    expect(stdout + stderr).toContain("copied from old-laptop");
  }
  expect(box.service.requests("refresh")).toEqual([]);
  await box.succeed(["cswap", "machine", "here"]);
  await box.succeed(["overkit", "tick", "keepalive"]);
  expect(box.service.requests("refresh")).toHaveLength(2);
});

test("a copy asks once a day which machine keeps the logins, until both are said to share them", async () => {
  await using box = await copy();
  const ctx = contextIn(box);
  using notify = spyOn(notifications, "notify").mockResolvedValue();
  const questions = async (later) => {
    ctx.advance(later);
    await warnOfLogins(ctx);
    return notify.mock.calls.filter(([, { body }]) => body.includes("copied from old-laptop")).length;
  };
  expect([await questions(0), await questions(HOUR), await questions(DAY)]).toEqual([1, 1, 2]);
  expect(await box.succeed(["cswap", "machine", "both"])).toContain("shares the logins with old-laptop");
  expect(box.readJson(MACHINE).map(({ name }) => name)).toEqual(["old-laptop", hostname()]);
  expect(await questions(DAY)).toBe(2);
  await box.succeed(["cswap", "switch", "bob"]);
});

test.each(MODES)("$mode: a copy that gives up the logins sets them aside and signs in afresh", async ({ mac }) => {
  await using box = await copy({ mac });
  logInToCodex(box, await setUpCodex(box), "cy");
  expect(await box.succeed(["cswap", "machine", "other"])).toMatch(/login ann\n.*login bob\n.*codex-swap login/);
  expect([accountIn(box), box.exists(".codex/auth.json")]).toEqual([undefined, false]);
  expect(JSON.parse(await box.succeed(["cswap", "unclaimed", "--json"])).unclaimed).toHaveLength(2);
  box.service.browserAccount = seat(box, "ann");
  await box.succeed(["swap-guard", "login", "ann"]);
  await box.succeed(["overkit", "tick", "keepalive"]);
  expect(accountIn(box)).toBe("ann");
  expect(box.service.requests("refresh")).toEqual([]);
});
