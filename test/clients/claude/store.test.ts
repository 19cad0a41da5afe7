// The stores on macOS. The real Linux client reads only the file, so here it plays a client that runs over ssh.
import { expect, test } from "bun:test";
import { statSync, utimesSync } from "node:fs";
import { homeOf } from "../../../lib/accounts/logins/account.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { readSpare, spareProfile } from "../../../lib/accounts/logins/spares.ts";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { readLogin } from "../../../lib/clients/claude/store.ts";
import { expectLoginsIntact } from "../../app/commands/cswap/expect-logins.ts";
import { registered, seat } from "../../app/commands/cswap/setup.ts";
import { boxWith, installedBoxWith } from "../../features/swap/account-sandbox.ts";
import { askOnce } from "../../support/claude.ts";
import { clientService } from "../../support/keychain.ts";
import { accountIn, issueLogin, logIn, readCredentials, writeCredentials } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";

const FILE = ".claude/.credentials.json";
const OVER_SSH = { env: { SSH_CONNECTION: "127.0.0.1 50000 127.0.0.1 22" } };
const filesWithTokens = async (box) => (await box.run(["grep", "-rl", "sk-ant-", box.home])).stdout;

function signInOverSsh(box, name) {
  const { credentials, oauthAccount } = issueLogin(box, box.service.addAccount(name));
  box.writeJson(FILE, credentials, 0o600);
  box.mergeJson(".claude.json", { hasCompletedOnboarding: true, oauthAccount });
}

test("a sign-in made over ssh stays apart from the accounts in the keychain", async () => {
  await using box = await installedBoxWith({ ann: {}, bob: {} }, { keychain: true });
  box.keychain.fault = "ssh";
  signInOverSsh(box, "cy");
  const before = box.read(FILE);
  utimesSync(box.path(FILE), 1, 1);
  await box.succeed(["cswap", "switch", "bob"]);
  expect([accountIn(box), box.read(FILE)]).toEqual(["bob", before]);
  expect(statSync(box.path(FILE)).mtimeMs).toBeGreaterThan(1000);

  expect(await box.succeed(["cswap", "list", "--cached"], OVER_SSH)).not.toMatch(/relogin|signed out/);
  expect((await box.run(["cswap", "switch", "ann"], OVER_SSH)).stderr).toContain("Each ssh session has to unlock it");
  seat(box, "cy").cap();
  await askOnce(box, "hello", OVER_SSH);
  expect(box.turns()).toEqual(["cy 429"]);
  await box.succeed(["cswap", "list", "--cached"]);
  expect([box.blocks("ann"), box.blocks("bob"), box.read(FILE)]).toEqual([[], [], before]);
});

test("a copy of the item in the file becomes a loan that follows switches", async () => {
  await using box = await boxWith({ ann: {}, bob: {} }, { keychain: true });
  box.writeJson(FILE, { ...readCredentials(box), mcpOAuth: { server: "own" } });
  for (const [verb, name] of [
    ["list --cached", "ann"],
    ["switch bob", "bob"],
  ]) {
    await box.succeed(["cswap", ...verb.split(" ")]);
    expect(box.read(FILE)).not.toContain("sk-ant-ort");
    expect(box.readJson(FILE).mcpOAuth).toEqual({ server: "own" });
    expect((await askOnce(box, "hello")).text).toBe(`Reply from ${name}.`);
  }
});

test.each(["ssh", "locked"] as const)("a Mac that is only used over ssh works from files (%s)", async (fault) => {
  await using box = new Sandbox({ keychain: true, ...OVER_SSH });
  box.keychain.fault = fault;
  for (const name of ["ann", "bob"]) {
    signInOverSsh(box, name);
    await box.succeed(["cswap", "add", "--alias", name]);
  }
  await box.succeed(["cswap", "switch", "ann"]);
  expect((await askOnce(box, "hello")).text).toBe("Reply from ann.");
  // The launch agent can reach the keychain, and must not move the logins out of ssh's reach.
  box.keychain.fault = undefined;
  await box.succeed(["cswap", "switch", "bob"]);
  expect([expectLoginsIntact(box), box.keychain.services()]).toEqual(["bob", []]);
});

test("a switch keeps a long value in a slow keychain, under a user name that the client replaces", async () => {
  await using box = await boxWith({ ann: {}, bob: {} }, { keychain: true, env: { USER: "ann@example.com" } });
  const mcpOAuth = { server: "m".repeat(6000) };
  writeCredentials(box, { ...readCredentials(box), mcpOAuth });
  box.keychain.fault = "slow";
  await box.succeed(["cswap", "switch", "bob"]);
  expect([expectLoginsIntact(box), readCredentials(box).mcpOAuth]).toEqual(["bob", mcpOAuth]);
  expect(await filesWithTokens(box)).toBe("");
});

test("a renewal in the keychain reaches its spare even after a read and a switch", async () => {
  await using box = await boxWith({ ann: {}, bob: {}, cy: {} }, { keychain: true });
  const cy = box.account("cy");
  const { credentials } = logIn(box, box.seats.cy, cy.home);
  await readLogin(box.ctx, homeOf(cy));
  await switchAccount(box.ctx, box.account("bob"), { trigger: "manual", reason: "test" });
  await reconcile(box.ctx);
  expect((await readSpare(box.ctx, cy.id)).login.record).toMatchObject(credentials);
});

test("a spare in a plain file goes back to the keychain with its next renewal", async () => {
  await using box = await boxWith({ ann: {} }, { keychain: true });
  const { dir } = spareProfile(box.ctx, box.account("ann").id);
  box.write(`${dir}/.credentials.json`, box.keychain.read(clientService(dir)), 0o600);
  box.keychain.delete(clientService(dir));
  const { credentials } = logIn(box, box.seats.ann);
  await box.succeed(["cswap", "list", "--cached"]);
  expect(box.keychain.read(clientService(dir))).toContain(credentials.claudeAiOauth.refreshToken);
  expect(await filesWithTokens(box)).toBe("");
});

test("a Console key in the keychain is switched like any other account", async () => {
  await using box = new Sandbox({ keychain: true });
  const key = box.service.tokens.apiKey(box.service.addAccount("console"));
  box.keychain.write("Claude Code", key);
  await box.succeed(["cswap", "add", "--alias", "console"]);
  expect(registered(box, "console").kind).toBe("apiKey");
  const stdin = box.service.tokens.apiKey(box.service.addAccount("other"));
  await box.succeed(["cswap", "add-token", "--alias", "other"], { stdin });
  await box.succeed(["cswap", "switch", "other"]);
  expect([box.keychain.read("Claude Code"), box.readJson(".claude.json").primaryApiKey]).toEqual([undefined, stdin]);
  await box.succeed(["cswap", "switch", "console"]);
  expect((await askOnce(box, "hello")).text).toBe("Reply from console.");
});

test("with five accounts, commands start no more `security` processes than they need", async () => {
  await using box = await boxWith({ a: {}, b: {}, c: {}, d: {}, e: {} }, { keychain: true });
  const callsOf = async (line) => {
    const before = box.tools.calls("security").length;
    await box.succeed(line.split(" "));
    return box.tools.calls("security").slice(before);
  };
  const read = new Set((await callsOf("cswap switch b")).flat().filter((word) => word.includes("-credentials")));
  // The default profile, and the home and the spare of both accounts.
  expect(read.size).toBe(5);
  box.mergeJson(".claude.json", { numStartups: 2 });
  for (const line of ["cswap list --cached", "cswap list", "cswap status", "cswap history", "ccherd accounts"]) {
    expect([line, await callsOf(line)]).toEqual([line, [["-i"]]]);
  }
  const { credentials } = logIn(box, box.seats.e, box.account("e").home);
  await callsOf("cswap list --cached");
  expect(box.account("e").login.accessExpiresAt).toBe(credentials.claudeAiOauth.expiresAt);

  box.keychain.fault = "locked";
  expect((await callsOf("cswap list --cached")).length).toBeLessThanOrEqual(3);
  expect((await callsOf("cswap list --cached")).length).toBeLessThanOrEqual(2);
});
