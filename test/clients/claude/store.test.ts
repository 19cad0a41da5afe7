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
import { deskWith, installedDeskWith } from "../../features/swap/account-sandbox.ts";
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

test("a sign-in made over ssh outlasts switches, and its limit is charged to no account in the keychain", async () => {
  await using desk = await installedDeskWith({ ann: {}, bob: {} }, { keychain: true });
  desk.keychain.fault = "ssh";
  signInOverSsh(desk, "cy");
  const before = desk.read(FILE);
  utimesSync(desk.path(FILE), 1, 1);
  await desk.succeed(["cswap", "switch", "bob"]);
  expect([accountIn(desk), desk.read(FILE)]).toEqual(["bob", before]);
  expect(statSync(desk.path(FILE)).mtimeMs).toBeGreaterThan(1000);

  expect(await desk.succeed(["cswap", "list", "--cached"], OVER_SSH)).not.toMatch(/relogin|signed out/);
  expect((await desk.run(["cswap", "switch", "ann"], OVER_SSH)).stderr).toContain("Each ssh session has to unlock it");
  seat(desk, "cy").cap();
  await askOnce(desk, "hello", OVER_SSH);
  expect(desk.turns()).toEqual(["cy 429"]);
  await desk.succeed(["cswap", "list", "--cached"]);
  expect([desk.blocks("ann"), desk.blocks("bob"), desk.read(FILE)]).toEqual([[], [], before]);
});

test("a copy of the item in the file loses its refresh token, and follows switches as a loan", async () => {
  await using desk = await deskWith({ ann: {}, bob: {} }, { keychain: true });
  desk.writeJson(FILE, { ...readCredentials(desk), mcpOAuth: { server: "own" } });
  for (const [verb, name] of [
    ["list --cached", "ann"],
    ["switch bob", "bob"],
  ]) {
    await desk.succeed(["cswap", ...verb.split(" ")]);
    expect(desk.read(FILE)).not.toContain("sk-ant-ort");
    expect(desk.readJson(FILE).mcpOAuth).toEqual({ server: "own" });
    expect((await askOnce(desk, "hello")).text).toBe(`Reply from ${name}.`);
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

test("a slow keychain serves a user whose name the client does not use, and keeps a long value", async () => {
  await using desk = await deskWith({ ann: {}, bob: {} }, { keychain: true, env: { USER: "ann@example.com" } });
  const mcpOAuth = { server: "m".repeat(6000) };
  writeCredentials(desk, { ...readCredentials(desk), mcpOAuth });
  desk.keychain.fault = "slow";
  await desk.succeed(["cswap", "switch", "bob"]);
  expect([expectLoginsIntact(desk), readCredentials(desk).mcpOAuth]).toEqual(["bob", mcpOAuth]);
  expect(await filesWithTokens(desk)).toBe("");
});

test("a renewal in the keychain reaches its spare, although it was read and a switch came before the next repair", async () => {
  await using desk = await deskWith({ ann: {}, bob: {}, cy: {} }, { keychain: true });
  const cy = desk.account("cy");
  const { credentials } = logIn(desk, desk.seats.cy, cy.home);
  await readLogin(desk.ctx, homeOf(cy));
  await switchAccount(desk.ctx, desk.account("bob"), { trigger: "manual", reason: "test" });
  await reconcile(desk.ctx);
  expect((await readSpare(desk.ctx, cy.id)).login.record).toMatchObject(credentials);
});

test("a spare in a plain file goes back to the keychain with its next renewal", async () => {
  await using desk = await deskWith({ ann: {} }, { keychain: true });
  const { dir } = spareProfile(desk.ctx, desk.account("ann").id);
  desk.write(`${dir}/.credentials.json`, desk.keychain.read(clientService(dir)), 0o600);
  desk.keychain.delete(clientService(dir));
  const { credentials } = logIn(desk, desk.seats.ann);
  await desk.succeed(["cswap", "list", "--cached"]);
  expect(desk.keychain.read(clientService(dir))).toContain(credentials.claudeAiOauth.refreshToken);
  expect(await filesWithTokens(desk)).toBe("");
});

test("a Console key in the keychain can be added, and gives way to another account", async () => {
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

test("with five accounts, looking starts one `security`, a switch reads only its own stores, and no change is missed", async () => {
  await using desk = await deskWith({ a: {}, b: {}, c: {}, d: {}, e: {} }, { keychain: true });
  const callsOf = async (line) => {
    const before = desk.tools.calls("security").length;
    await desk.succeed(line.split(" "));
    return desk.tools.calls("security").slice(before);
  };
  const read = new Set((await callsOf("cswap switch b")).flat().filter((word) => word.includes("-credentials")));
  // The default profile, and the home and the spare of both accounts.
  expect(read.size).toBe(5);
  desk.mergeJson(".claude.json", { numStartups: 2 });
  for (const line of ["cswap list --cached", "cswap list", "cswap status", "cswap history", "ccherd accounts"]) {
    expect([line, await callsOf(line)]).toEqual([line, [["-i"]]]);
  }
  const { credentials } = logIn(desk, desk.seats.e, desk.account("e").home);
  await callsOf("cswap list --cached");
  expect(desk.account("e").login.accessExpiresAt).toBe(credentials.claudeAiOauth.expiresAt);

  desk.keychain.fault = "locked";
  expect((await callsOf("cswap list --cached")).length).toBeLessThanOrEqual(3);
  expect((await callsOf("cswap list --cached")).length).toBeLessThanOrEqual(2);
});
