import { expect, test } from "bun:test";
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { countOpenThreads } from "../../../lib/clients/codex/app-server.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { isRunning } from "../../../lib/os/processes.ts";
import { install, link, snapshot } from "../../app/install/helpers.ts";
import { logInToCodex, setUpCodex, signInAs } from "../../support/codex.ts";
import { Keyring } from "../../support/keyring.ts";
import { window } from "../../support/openai/account.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";
import { codexWith, homeOf, listed } from "./setup.ts";

const EXEC = ["exec", "--skip-git-repo-check", "hello"];

test("signing in to a second account and switching to it leave the first one's home as it was", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  await install(box);
  await box.succeed(["codex-swap", "add", "a", "--login", "--", ...signInAs(service, "amy")]);
  await box.succeed(["codex-swap", "use", "a"]);
  const inShell = (shell: string, after = "") => box.succeed([shell, "-ic", `codex ${EXEC.join(" ")}; ${after}`]);
  expect(await inShell("bash")).toContain("Reply from amy.");

  const before = snapshot(box, homeOf("a"));
  const added = await box.succeed(["codex-swap", "add", "b", "--login", "--", ...signInAs(service, "bob")]);
  expect(added).toContain("Signed in to b as bob@example.com");
  await box.succeed(["codex-swap", "B"]);
  expect(await inShell("bash", 'echo "home=$CODEX_HOME."')).toContain("Reply from bob.\nhome=.");
  expect(service.turns.map(({ account }) => account)).toEqual(["amy", "bob"]);
  expect(snapshot(box, homeOf("a"))).toEqual(before);
  expect(service.paths).not.toContain("/oauth/revoke");

  const links = readdirSync(box.path(homeOf("b"))).filter((name) =>
    lstatSync(box.path(homeOf("b"), name)).isSymbolicLink(),
  );
  expect(links.sort()).toEqual(["AGENTS.md", "agents", "config.toml", "hooks.json", "skills"]);
});

test("codex-swap login tells the user what became of the old login", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "work");
  const login = (...flags: string[]) => box.run(["codex-swap", "login", "work", ...flags]);
  const asAnn = ["--", ...signInAs(service, "ann")];
  expect((await login(...asAnn)).stderr).toMatch(/signed in as work@example\.com\. Codex ends that login.*Pass --yes/);
  expect(service.paths).not.toContain("/oauth/revoke");

  service.browserAccount = undefined;
  expect((await login("--yes", ...asAnn)).stderr).toContain("did not finish, and it is signed out");
  expect((await listed(box))[1].loggedIn).toBe(false);
  expect((await login("--", ...signInAs(service, "ann"))).stderr).toContain("the same account as primary");
  expect((await box.run(["codex-swap", "list"])).stderr).toContain("work is the same account as primary");
});

test("in each shell the wrapper runs Codex in the right home", async () => {
  await using box = new Sandbox();
  for (const file of [".zshrc", ".bashrc", ".config/fish/config.fish"]) box.write(file, "");
  await codexWith(box, "work", "spare");
  await install(box);
  box.tools.standIn("codex", 'echo "$CODEX_HOME|$1"; exit 7');
  const inEachShell = async (CODEX_HOME: string | undefined, home: string) => {
    for (const shell of ["zsh", "bash", "fish"]) {
      const { code, stdout } = await box.run([shell, "-ic", "codex 'two $words'"], { env: { CODEX_HOME } });
      expect([shell, code, stdout]).toEqual([shell, 7, expect.stringContaining(`${home}|two $words`)]);
    }
  };
  await inEachShell("/their/own", "/their/own");
  await box.succeed(["codex-swap", "use", "work"]);
  await inEachShell(undefined, box.path(homeOf("work")));
  await inEachShell(box.path(homeOf("spare")), box.path(homeOf("spare")));

  rmSync(box.path(homeOf("work")), { recursive: true });
  const { code, stderr } = await box.run(["bash", "-ic", "codex"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('"work", no longer exists')]);
});

test("list shows each account's identity, login state and every window by its length", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "weekly", "dead");
  await box.succeed(["codex-swap", "add", "new"]);
  service.account("ann").modelLimits = { Spark: [window(5, 5 * HOUR)] };
  service.account("weekly").windows = [window(100, 7 * DAY)];
  service.account("dead").isRevoked = true;

  const [accounts] = await Promise.all([listed(box), listed(box), listed(box)]);
  expect(accounts).toMatchObject([
    {
      name: "primary",
      codexHome: box.path(".codex"),
      active: true,
      loggedIn: true,
      email: "ann@example.com",
      plan: "plus",
    },
    { name: "dead", loggedIn: false, login: "rejected" },
    { name: "new", loggedIn: false, login: "signed-out" },
    { name: "weekly", atLimit: true, windows: [{ label: "week", usedPercent: 100 }] },
  ]);
  const board = await box.succeed(["codex-swap"]);
  expect(board).toMatch(/5h +█+░+ +12%.*\n +week .* 34%.*\n +Spark 5h .* 5%/);
  expect(board).toContain("login rejected by the server · run: codex-swap login dead");
  expect(service.paths.filter((path) => path.endsWith("/wham/usage")).length).toBeLessThanOrEqual(3);
  expect((await box.run(["codex-swap", "use", "weekly@"])).stderr).toContain("at its limit until");
});

test("an overcodex set-up works unchanged", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  for (const name of ["AGENTS.md", "prompts", "hooks", "hooks.json", "config.toml"]) {
    link(box, `${homeOf("Work")}/${name}`, box.path(".codex", name));
  }
  logInToCodex(box, service, "bob", homeOf("Work"));
  box.write(`${homeOf("Work")}/skills/mine/SKILL.md`, "mine");
  box.write(".codex-accounts/.active", "\ufeffWork\r\n");
  expect(await box.succeed(["codex-swap", "which"])).toBe("Work\n");
  await install(box);
  expect(box.read(".codex/skills/mine/SKILL.md")).toBe("mine");
  expect(await box.succeed(["codex-swap", "run", "--", ...EXEC])).toBe("Reply from bob.\n");
  expect(service.turns[0]?.text).toContain("Delegating work");
  expect(box.read(`${homeOf("Work")}/skills/mine/SKILL.md`)).toBe("mine");
});

test("a name that is unsafe, taken or one of the command's words is refused", async () => {
  await using box = new Sandbox();
  await codexWith(box, "work");
  for (const name of ["../x", ".active", "Primary", "list", "WORK", "a b"]) {
    expect([name, (await box.run(["codex-swap", "add", name])).code]).toEqual([name, 1]);
  }
  expect((await box.run(["codex-swap", "remove", "primary", "--yes"])).code).toBe(1);
  expect((await box.run(["codex-swap", "remove", "work"])).stderr).toContain("--yes");
  const declined = box.terminal(["codex-swap", "remove", "work"]);
  await declined.waitForScreen("Delete work");
  declined.press("enter");
  expect(await declined.exitCode()).toBe(1);
  expect(readdirSync(box.path(".codex-accounts"))).toEqual(["work"]);
});

test("only a new sign-in or a removal stops an account's daemon", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "work");
  const startDaemon = async () => {
    await box.succeed(["codex-swap", "run", "work", "--", "app-server", "daemon", "start"]);
    const records = ["daemon", "daemon-updater"].map((name) =>
      box.readJson(`${homeOf("work")}/app-server-daemon/${name}.pid`),
    );
    const living = () =>
      records.filter(({ pid, processIdentity }) => isRunning(pid, processIdentity?.startTicks?.toString()));
    box.own({ [Symbol.dispose]: () => living().map(({ pid }) => process.kill(pid, "SIGKILL")) });
    return living;
  };
  const first = await startDaemon();
  await box.succeed(["codex-swap", "use", "work"]);
  await box.succeed(["codex-swap", "use", "primary"]);
  expect((await box.run(["codex-swap", "login", "work"])).stderr).toMatch(/background server.*Pass --yes/);
  expect(first()).toHaveLength(2);
  await box.succeed(["codex-swap", "login", "work", "--yes", "--", ...signInAs(service, "bob")]);
  await waitFor(() => first().length === 0);
  expect((await listed(box))[1].email).toBe("bob@example.com");

  const second = await startDaemon();
  await box.succeed(["codex-swap", "use", "work"]);
  const config = box.read(".codex/config.toml");
  expect(await box.succeed(["codex-swap", "remove", "work", "--yes"])).toContain("sessions use primary");
  await waitFor(() => second().length === 0);
  expect(readdirSync(box.path(".codex-accounts"))).toEqual([]);
  expect(box.read(".codex/config.toml")).toBe(config);
});

test("an account is not removed under a running Codex, and its own files are named", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "work");
  service.script = () => ({ hangs: true });
  const codex = box.start(["codex-swap", "run", "work", "--", ...EXEC]);
  codex.closeInput();
  await waitFor(() => service.turns.length > 0);
  const refused = await box.run(["codex-swap", "remove", "work", "--yes"]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("1 conversation open on work")]);
  await codex[Symbol.asyncDispose]();
  await waitFor(() => countOpenThreads({ home: box.path(homeOf("work")) }) === 0);
  box.write(`${homeOf("work")}/AGENTS.md`, "mine");
  const removed = await box.run(["codex-swap", "remove", "work", "--yes"]);
  expect([removed.code, removed.stderr]).toEqual([0, expect.stringMatching(/Only this account has: .*AGENTS\.md/)]);
});

test.if(process.platform === "linux")("remove deletes a login that is in the keyring", async () => {
  await using box = new Sandbox();
  await new Keyring(box).start();
  const service = setUpCodex(box);
  box.write(".codex/config.toml", `cli_auth_credentials_store = "keyring"\n${box.read(".codex/config.toml")}`);
  await box.succeed(["codex-swap", "add", "work"]);
  await box.succeed(["codex-swap", "login", "work", "--", ...signInAs(service, "work")]);
  const stored = async () => (await box.run(["secret-tool", "search", "--all", "service", "Codex Auth"])).stdout;
  expect(await stored()).not.toBe("");
  await box.succeed(["codex-swap", "remove", "work", "--yes"]);
  expect(await stored()).toBe("");
});
