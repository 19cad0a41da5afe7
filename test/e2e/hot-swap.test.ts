import { expect, test } from "bun:test";
import { cswapJson, pinnedTo, register, registered, seat } from "../app/commands/cswap/setup.ts";
import { askOnce, Conversation, openClaude } from "../support/claude.ts";
import { accountIn, expireAccessToken, logIn, readCredentials } from "../support/logins.ts";
import { MODES } from "../support/mac.ts";
import { Sandbox } from "../support/sandbox.ts";

const failedRefreshes = (box: Sandbox) => box.service.requests("refresh").filter(({ status }) => status !== 200);

test("an open conversation gets its next reply from the new live account", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  box.writeJson(".claude/settings.json", { statusLine: { type: "command", command: "statusline" } });
  box.service.tokenCounts.cacheRead = 400_000;
  const claude = await openClaude(box);
  expect((await claude.ask("the first question")).account).toBe("ann");
  await claude.waitForScreen(/ann.*\[1\/2\]/);
  await claude.waitForScreen("40%");

  const { stdout, stderr } = await box.run(["cswap", "switch", "bob"]);
  expect(stdout).toBe("Switched to account 2, bob.\n");
  expect(stderr).toContain("1 open session will move to bob");
  expect(stderr).not.toContain("Remote Control");
  expect(stderr).toMatch(/resends 400k tokens.*\/swap bob handoff/);

  const second = await claude.ask("the second question");
  expect(second.account).toBe("bob");
  expect(second.text).toContain("the first question");
  await claude.waitForScreen(/bob.*\[2\/2\]/);
});

test.each(MODES)(
  "$mode: a login that the client has rotated still works after a switch away and back",
  async ({ mac }) => {
    await using box = new Sandbox({ mac });
    await register(box, "ann", "bob");
    expireAccessToken(box);
    await askOnce(box, "hello");
    const rotated = readCredentials(box)?.claudeAiOauth.refreshToken;
    await box.succeed(["cswap", "switch", "bob"]);
    expect((await askOnce(box, "hello")).text).toBe("Reply from bob.");
    await box.succeed(["cswap", "switch", "ann"]);
    expireAccessToken(box);
    expect((await askOnce(box, "hello")).text).toBe("Reply from ann.");
    expect(box.service.requests("refresh").map(({ status }) => status)).toEqual([200, 200]);
    expect(box.service.requests("refresh")[1]?.token).toBe(rotated as string);
  },
);

test.each(MODES)(
  "$mode: signing in over the live account, and then beside it, leaves all three logins working",
  async ({ mac }) => {
    await using box = new Sandbox({ mac });
    logIn(box, box.service.addAccount("ann"));
    await box.succeed(["cswap", "add", "--alias", "ann"]);
    box.service.browserAccount = box.service.addAccount("bob");
    await box.succeed(["claude", "auth", "login", "--claudeai"]);
    await box.succeed(["cswap", "add", "--alias", "bob"]);

    const live = readCredentials(box);
    box.service.browserAccount = box.service.addAccount("cat");
    await box.succeed(["cswap", "add", "--login", "--alias", "cat"]);
    expect(readCredentials(box)).toEqual(live);

    for (const name of ["ann", "cat", "bob"]) {
      await box.succeed(["cswap", "switch", name]);
      expireAccessToken(box);
      expect((await askOnce(box, "hello")).text).toBe(`Reply from ${name}.`);
    }
    expect(box.service.requests("revoke")).toEqual([]);
  },
);

test.each(MODES)(
  "$mode: a pinned session keeps its account while the live one changes and its token is renewed",
  async ({ mac }) => {
    await using box = new Sandbox({ mac });
    await register(box, "ann", "bob", "cat");
    const { home } = registered(box, "bob");
    const pinned = new Conversation(box, pinnedTo("bob"));
    const reply = async () => (await pinned.ask("hello")).text;
    expect(await reply()).toBe("Reply from bob.");

    await box.succeed(["cswap", "switch", "bob"]);
    expect(await reply()).toBe("Reply from bob.");
    expireAccessToken(box);
    expect((await askOnce(box, "hello")).text).toBe("Reply from bob.");
    await box.succeed(["cswap", "status", "--cached"]);
    expect(await reply()).toBe("Reply from bob.");

    await box.succeed(["cswap", "switch", "cat"]);
    expireAccessToken(box, home);
    expect(await reply()).toBe("Reply from bob.");
    expect(accountIn(box)).toBe("cat");
    expect(box.service.requests("refresh").map(({ account }) => account)).toEqual(["bob", "bob"]);
    expect(failedRefreshes(box)).toEqual([]);

    const status = await box.succeed(["cswap", "status", "--cached", "--json"], { env: { CLAUDE_CONFIG_DIR: home } });
    expect(JSON.parse(status)).toMatchObject({ active: { alias: "cat" }, pinned: { alias: "bob" } });
  },
);

test.each(MODES)(
  "$mode: pinning the live account after its token has lapsed renews the token first",
  async ({ mac }) => {
    await using box = new Sandbox({ mac });
    await register(box, "ann");
    expireAccessToken(box);
    expect((await askOnce(box, "hello", pinnedTo("ann"))).text).toBe("Reply from ann.");
    expect(readCredentials(box, registered(box, "ann").home)?.claudeAiOauth.refreshToken).toBeUndefined();
  },
);

test.each(["setupToken", "apiKey"] as const)("an account with a %s works pinned and live", async (kind) => {
  await using box = new Sandbox();
  await register(box, "ann");
  const secret = box.service.tokens[kind](box.service.addAccount("bob"));
  await box.succeed(["cswap", "add-token", "--alias", "bob"], { stdin: `${secret}\r\n` });
  expect((await (await openClaude(box, pinnedTo("bob"))).ask("a pinned question")).account).toBe("bob");

  const open = new Conversation(box);
  expect((await open.ask("hello")).text).toBe("Reply from ann.");
  const { stderr } = await box.run(["cswap", "switch", "bob", "--yes"]);
  expect((await askOnce(box, "hello")).text).toBe("Reply from bob.");
  expect(stderr).toContain(kind === "apiKey" ? "will need a restart" : "will move to bob");
  expect((await open.ask("hello")).text).toContain(kind === "apiKey" ? "Not logged in" : "Reply from bob.");
  expect((await cswapJson(box, "status")).active.alias).toBe("bob");

  await box.succeed(["cswap", "switch", "ann", "--yes"]);
  expect((await open.ask("hello")).text).toBe("Reply from ann.");
  expect(box.read(".claude.json") + JSON.stringify(readCredentials(box))).not.toContain(secret);
  expect(box.readJson(".claude.json").oauthAccount.emailAddress).toBe(seat(box, "ann").email);
});
