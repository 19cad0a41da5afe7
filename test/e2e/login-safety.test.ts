import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { readMoves } from "../../lib/accounts/logins/moves.ts";
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { expectLoginsIntact } from "../app/commands/cswap/expect-logins.ts";
import { registerNext } from "../app/commands/cswap/setup.ts";
import { askOnce, Conversation } from "../support/claude.ts";
import { contextIn } from "../support/context.ts";
import { accountIn, expireAccessToken } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";

async function boxWith(names, options) {
  const box = new Sandbox(options);
  for (const name of names) await registerNext(box, name);
  return box;
}

const other = (name) => (name === "ann" ? "bob" : "ann");

// strace delivers SIGKILL as the switch enters its nth call of one kind. Only Linux has it, and the file store.
test.if(process.platform === "linux").each([
  ["taking a lock", "/^mkdir"],
  ["writing a file", "fsync"],
  ["replacing a file", "/^rename"],
  ["releasing a lock", "/^(rmdir|unlinkat)$"],
])("a switch killed at each step of %s is repaired by the next command", async (_, calls) => {
  await using box = await boxWith(["ann", "bob"]);
  let live = "bob";
  let kills = 0;
  const earlierMoves = readMoves(contextIn(box)).length;
  for (;;) {
    const killer = ["strace", "-o", "/dev/null", "-e", `inject=${calls}:signal=KILL:when=${kills + 1}`];
    const { code } = await box.run([...killer, "cswap", "switch", other(live)]);
    await box.succeed(["cswap", "list", "--cached"]);
    live = expectLoginsIntact(box);
    if (code === 0) break;
    expect(code).toBe(137);
    kills++;
  }
  expect(kills).toBeGreaterThanOrEqual(4);
  const triggers = readMoves(contextIn(box)).map((move) => move.trigger);
  expect(new Set(triggers.slice(0, triggers.length - earlierMoves))).toEqual(new Set(["manual"]));
  expect(box.service.requests("refresh")).toEqual([]);
  expect((await askOnce(box, "hello")).isError).toBe(false);
});

test("a switch killed after each of its keychain writes is repaired by the next command", async () => {
  await using box = await boxWith(["ann", "bob"], { keychain: true });
  const security = box.path("../security");
  renameSync(box.tools.path("security"), security);
  box.tools.standIn(
    "security",
    `"${security}" "$@" || exit
     [ "$1" = -i ] && [ -n "$KILL_AT" ] || exit 0
     printf x >>"$HOME/writes-$KILL_AT"
     [ "$(wc -c <"$HOME/writes-$KILL_AT")" -ne "$KILL_AT" ] || kill -KILL $PPID`,
  );
  let live = "bob";
  for (const write of ["1", "2", "3"]) {
    expect((await box.run(["cswap", "switch", other(live)], { env: { KILL_AT: write } })).code).toBe(137);
    await box.succeed(["cswap", "list", "--cached"]);
    live = expectLoginsIntact(box);
  }
});

test("twenty switches at once lose no login", async () => {
  const names = ["ann", "bob", "cy"];
  await using box = await boxWith(names);
  await Promise.all(Array.from({ length: 20 }, (_, index) => box.succeed(["cswap", "switch", names[index % 3]])));
  expect(names).toContain(expectLoginsIntact(box));
});

test.each([
  ["the outgoing", undefined],
  ["the incoming", 0],
])("a switch waits out a slow refresh of %s account and keeps the new token", async (_, index) => {
  await using box = await boxWith(["ann", "bob"]);
  const dir = readRoster(contextIn(box)).accounts[index]?.home;
  expireAccessToken(box, dir);
  using refresh = box.service.hold("refresh");
  const conversation = new Conversation(box, { dir });
  const answer = conversation.ask("hello");
  await refresh.reached();
  const switching = box.start(["cswap", "switch", "ann"]);
  await switching.waitUntil(() => /waiting/i.test(switching.stderr), "a notice of the wait");
  expect(accountIn(box)).toBe("bob");
  refresh.release();
  expect((await switching.result()).code).toBe(0);
  expect((await answer).isError).toBe(false);
  // While it runs, the client takes locks of its own.
  await conversation.end();
  expect(expectLoginsIntact(box)).toBe("ann");
  expect(box.service.requests("refresh")).toHaveLength(1);
});

test("with a keychain, no token reaches a file or an argument list", async () => {
  await using box = await boxWith(["ann", "bob"], { keychain: true });
  await box.succeed(["cswap", "switch", "ann"]);
  expect((await box.run(["grep", "-rl", "sk-ant-", box.home])).stdout).toBe("");
  expect(JSON.stringify(box.tools.calls("security"))).not.toMatch(/sk-ant-|736b2d616e742d/);
});

test.each(["locked", "echoes-input"])("a keychain that is %s stops a switch safely", async (fault) => {
  await using box = await boxWith(["ann", "bob"], { keychain: true });
  box.keychain.fault = fault;
  const { code, stdout, stderr } = await box.run(["cswap", "switch", "ann"]);
  expect(code).toBe(1);
  expect(stderr).toContain("keychain");
  expect(stdout + stderr).not.toMatch(/sk-ant-|736b2d616e742d/);
  box.keychain.fault = undefined;
  await box.succeed(["cswap", "list", "--cached"]);
  expect(expectLoginsIntact(box)).toBe("bob");
});
