import { expect, test } from "bun:test";
import { homeOf } from "../../../../lib/accounts/logins/account.ts";
import { readRoster } from "../../../../lib/accounts/logins/roster.ts";
import { allSessions } from "../../../../lib/accounts/logins/sessions.ts";
import { setAside } from "../../../../lib/accounts/logins/spares.ts";
import { type Login, parseLogin } from "../../../../lib/clients/claude/login.ts";
import { liveSessions } from "../../../../lib/clients/claude/sessions.ts";
import { contextIn } from "../../../support/context.ts";
import { accountIn, issueLogin, logIn } from "../../../support/logins.ts";
import { Sandbox } from "../../../support/sandbox.ts";
import { waitFor } from "../../../support/wait.ts";
import { cswapJson, register, registered, seat } from "./setup.ts";

const roll = async (box: Sandbox) =>
  (await cswapJson(box, "list", "--cached")).accounts.map(
    (row: { number: number; alias?: string; email: string }) => `${row.number} ${row.alias ?? row.email}`,
  );

test("with no account, each verb says what to do first", async () => {
  await using box = new Sandbox();
  expect(await box.run(["cswap", "list"])).toMatchObject({ code: 0, stderr: expect.stringContaining("overkit add") });
  expect(await cswapJson(box, "list")).toEqual({ schemaVersion: 1, activeAccountNumber: null, accounts: [] });
  expect(await cswapJson(box, "status")).toEqual({ schemaVersion: 1, active: null });
  for (const args of [["add"], ["switch"], ["dir", "work"]]) {
    expect(await box.run(["cswap", ...args])).toMatchObject({ code: 1, stderr: expect.stringContaining("cswap add") });
  }
});

test("bad arguments and values fail without changing anything", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const attempts = {
    2: [
      "swich",
      "switch --forse",
      "switch --force",
      "switch bob --strategy best",
      "switch --model opus",
      "--switch-to",
    ],
    1: ["alias bob ann", "alias bob 12", "add --slot 2", "add --dir /nowhere", "add-token", "unclaimed --purge .."],
  };
  attempts[2].push("add --slot 0", "add --login --dir x", "alias bob", "move bob x", "remove bob", "run bob hello");
  for (const [code, lines] of Object.entries(attempts)) {
    for (const line of lines)
      expect([line, (await box.run(["cswap", ...line.split(" ")])).code]).toEqual([line, +code]);
  }
  expect([await roll(box), accountIn(box)]).toEqual([["1 ann", "2 bob"], "ann"]);
});

test("accounts are renamed, renumbered, disabled and enabled", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob", "cat");
  await box.succeed(["cswap", "alias", "BOB@example.com", "Work"]);
  await box.succeed(["cswap", "alias", "ca", "--unset"]);
  await box.succeed(["cswap", "move", "3", "2"]);
  expect(await roll(box)).toEqual(["1 ann", "2 cat@example.com", "3 work"]);
  expect(await box.succeed(["cswap", "alias"])).toMatch(/^1 +ann .*\n3 +work .*\n$/);
  await box.succeed(["cswap", "disable", "cat"]);
  expect((await cswapJson(box, "switch")).to.number).toBe(3);
  await box.succeed(["cswap", "enable", "cat"]);
  await box.succeed(["cswap", "switch"]);
  expect((await cswapJson(box, "switch")).to.number).toBe(2);
});

test("removing an account deletes only overkit's copies of its login", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const { home } = registered(box, "bob");
  const terminal = box.terminal(["cswap", "remove", "bob"]);
  await terminal.waitForScreen("Remove account 2, bob?");
  terminal.press("enter");
  await terminal.waitForScreen("Nothing was removed.");
  expect(await terminal.exitCode()).toBe(0);
  await box.succeed(["cswap", "map", "bob"]);
  const purge = box.terminal(["cswap", "purge"]);
  await purge.waitForScreen(/is mapped to bob.*Delete them for good/s);
  purge.press("enter");
  expect([await purge.exitCode(), (await roll(box)).length]).toEqual([0, 2]);
  for (const name of ["bob", "ann"]) await box.succeed(["cswap", "rm", name, "--yes"]);
  expect([await roll(box), accountIn(box), accountIn(box, home)]).toEqual([[], "ann", undefined]);
  expect((await box.run(["grep", "-r", "sk-ant-", box.path(".local/share/overkit")])).stdout).toBe("");
});

test("add looks at the login of the shell's own config folder", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  logIn(box, box.service.addAccount("bob"), ".claude-work");
  const env = { CLAUDE_CONFIG_DIR: box.path(".claude-work") };
  await box.succeed(["cswap", "add", "--alias", "bob"], { env });
  expect([registered(box, "bob").home, accountIn(box)]).toEqual([env.CLAUDE_CONFIG_DIR, "ann"]);
  expect((await box.run(["cswap", "add", "--alias", "other"], { env })).stderr).toContain("pinned to bob");
  expect(await roll(box)).toEqual(["1 ann", "2 bob"]);
});

test("a token typed at the terminal never shows", async () => {
  await using box = new Sandbox();
  const token = box.service.tokens.setupToken(box.service.addAccount("ann"));
  const terminal = box.terminal(["cswap", "add-token", "--email", "ann@example.com"]);
  await terminal.waitForScreen("Paste the token");
  terminal.type(`${token}\r`);
  await terminal.waitForScreen("Added ann@example.com");
  expect(terminal.output).not.toContain("sk-ant");
});

test("restoring a set-aside login never replaces a newer one", async () => {
  await using box = new Sandbox();
  const putAside = async (name: string) => {
    const { credentials, oauthAccount } = issueLogin(box, box.service.addAccount(name));
    const login = parseLogin(credentials) as Login;
    await setAside(contextIn(box), login, oauthAccount as { accountUuid: string });
    return login.fingerprint;
  };
  const [older, lost] = [await putAside("ann"), await putAside("bob")];
  logIn(box, seat(box, "ann"));
  await box.succeed(["cswap", "add"]);
  expect((await cswapJson(box, "list", "--cached")).unclaimedCredentials.sort()).toEqual([older, lost].sort());
  expect(await box.succeed(["cswap", "unclaimed"])).toMatch(new RegExp(`${lost} .* bob@example.com`));

  expect((await box.run(["cswap", "unclaimed", "--restore", older])).stderr).toContain("has a newer login");
  await box.succeed(["cswap", "unclaimed", "--purge", older]);
  await box.succeed(["cswap", "unclaimed", "--restore", lost.slice(0, 6)]);
  await box.succeed(["cswap", "switch", "bob"]);
  expect([accountIn(box), (await cswapJson(box, "unclaimed")).unclaimed]).toEqual(["bob", []]);
});

test("a usage probe is not taken for a session, and a removal waits for it", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  using hold = box.service.hold("usage");
  const [, bob] = readRoster(contextIn(box)).accounts;
  box.start(["cswap", "--worker", "probe", JSON.stringify([[bob.id], 0])]);
  await hold.reached();
  await waitFor(() => liveSessions(homeOf(bob)).length === 1);
  expect(allSessions(contextIn(box), readRoster(contextIn(box)))).toEqual([]);
  const removal = box.run(["cswap", "remove", "bob", "--yes"]);
  hold.release();
  expect((await removal).code).toBe(0);
  expect(liveSessions(homeOf(bob))).toEqual([]);
});
