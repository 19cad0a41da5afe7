import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import { withRefusal } from "../../../lib/accounts/usage/usage.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { insertAgent, pruneAgents, readAgent, readAgents } from "../../../lib/features/subagents/store.ts";
import { type Desk, deskWith } from "../swap/account-sandbox.ts";
import { agentsOf, resultOf } from "./helpers.ts";

function answerAtOnce(desk: Desk<string>, answer = "Fine.") {
  desk.tools.standIn(
    "claude",
    `printf '%s\\n' '${JSON.stringify({ type: "result", subtype: "success", result: answer })}'`,
  );
}

async function failure(desk: Desk<string>, ...args: string[]) {
  const { code, stderr } = await desk.run(["ccherd", ...args]);
  return `${code} ${stderr}`;
}

test("bad input is refused with a clear error", async () => {
  await using desk = await deskWith({ alice: {} });
  answerAtOnce(desk, "\x1b[2JFine.");
  for (const name of ["../x", "a/b", ".", "", "x".repeat(49)]) {
    expect(await failure(desk, "spawn", name, "task")).toMatch(/^1 .*cannot be a subagent's name/);
  }
  expect(await failure(desk, "spawn", "x", " ")).toMatch(/^2 .*text is missing/);
  expect(await failure(desk, "spawn", "x", "task", "--account", "zed")).toContain('no account "zed"');
  expect(await failure(desk, "spawn", "x", "task", "--permission-mode", "all")).toMatch(/^2 .*takes plan, dontAsk/);
  expect((await desk.run(["ccherd", "spawn", "x", "-"], { stdin: "x".repeat(500_001) })).stderr).toContain("500 kB");
  expect((await desk.run(["ccherd", "spawn", "x", "task"], { cwd: "." })).stderr).toContain("not been told to trust");
  expect(await agentsOf(desk)).toEqual([]);

  await desk.succeed(["ccherd", "spawn", "twin", "task"]);
  expect(await desk.succeed(["ccherd", "result", "twin", "--wait"])).toBe("[2JFine.\n");
  expect(await failure(desk, "spawn", "TWIN", "task")).toMatch(/^1 .*already a subagent named "TWIN"/);
  for (const verb of ["result", "log", "kill"])
    expect(await failure(desk, verb, "ghost")).toContain('no subagent "ghost"');
  expect(await failure(desk, "send", "ghost", "hello")).toMatch(/^1 .*no subagent or live session "ghost"/);
  await desk.succeed(["ccherd", "forget", "twin"]);
  await desk.succeed(["ccherd", "spawn", "twin", "--", "--task", "with", "dashes"]);
  expect(await resultOf(desk, "twin")).toMatchObject({ task: "--task with dashes" });
});

test("spawn pays for extra usage only when told to", async () => {
  await using desk = await deskWith({ alice: { usage: { fiveHour: 91 } }, bob: { usage: { week: 100 } } });
  answerAtOnce(desk);
  updateUsage(desk.ctx, desk.account("bob").id, (usage) => ({ ...usage, extra: { enabled: true, currency: "USD" } }));
  expect(await failure(desk, "spawn", "x", "task")).toMatch(/alice: 5h at 91%; bob: week at 100%.*alice frees at/);
  expect(await failure(desk, "spawn", "x", "task", "--account", "bob")).toContain("bob: week at 100%");
  expect(await desk.succeed(["ccherd", "accounts"])).toMatch(/alice.*\n.*91%.*(\n.+)*skipped: 5h at 91%/);
  await desk.succeed(["ccherd", "config", "when-saturated", "use"]);
  expect(await desk.succeed(["ccherd", "spawn", "paid", "task"])).toContain("on bob");
  await desk.succeed(["ccherd", "config", "five-hour-limit", "95"]);
  expect(await desk.succeed(["ccherd", "spawn", "free", "task"])).toContain("on alice");
  expect(await desk.succeed(["ccherd", "accounts"])).toMatch(/alice.*(\n.+)*← next/);
  expect(await failure(desk, "config", "weekly-limit", "150")).toContain("a number from 1 to 100");
});

test("an account that is out of credits stays out hours later, until it is unblocked by hand", async () => {
  await using desk = await deskWith({ alice: {} });
  answerAtOnce(desk);
  updateUsage(desk.ctx, desk.account("alice").id, (usage) =>
    withRefusal(usage, { kind: "credits" }, Date.now() - 6 * HOUR),
  );
  expect(await failure(desk, "spawn", "x", "task")).toContain("alice: usage limit reached");
  await desk.succeed(["cswap", "unblock", "alice"]);
  await desk.succeed(["ccherd", "spawn", "x", "task"]);
});

test("work stays in the caller's pool unless the pools are joined", async () => {
  await using desk = await deskWith({ work: { plan: "team", usage: { week: 99 } }, personal: {} });
  answerAtOnce(desk);
  expect(await failure(desk, "spawn", "x", "task")).toContain("personal: in another pool");
  desk.configure('[pools]\njoin = "work+personal"');
  await desk.succeed(["ccherd", "spawn", "x", "task"]);
  expect(await resultOf(desk, "x")).toMatchObject({ account: { alias: "personal" } });
});

test("from a terminal, a mapped folder's subagents stay in its pool", async () => {
  await using desk = await deskWith({ personal: {}, work: { plan: "team", usage: { week: 60 } } });
  answerAtOnce(desk);
  await desk.succeed(["cswap", "map", "work"]);
  await desk.succeed(["ccherd", "spawn", "x", "task"]);
  expect(await resultOf(desk, "x")).toMatchObject({ account: { alias: "work" } });
  await desk.succeed(["cswap", "remove", "work", "--yes"]);
  expect(await failure(desk, "spawn", "y", "task")).toContain("~/project is mapped to work, which has been removed");
});

test("a session with a login of its own does not borrow the machine's", async () => {
  await using desk = await deskWith({ personal: {} });
  answerAtOnce(desk);
  desk.writeJson(`.claude/sessions/${process.pid}.json`, {
    pid: process.pid,
    sessionId: "s",
    entrypoint: "claude-desktop",
  });
  const { stderr } = await desk.run(["ccherd", "spawn", "x", "task"], { env: { CLAUDE_PID: String(process.pid) } });
  expect(stderr).toContain("no telling which pool");
});

test("an API key never pays for a subagent by default", async () => {
  await using desk = await deskWith({ alice: {} });
  desk.tools.standIn(
    "claude",
    'printf \'{"type":"result","subtype":"success","result":"key=%s"}\' "$ANTHROPIC_API_KEY"',
  );
  const { stderr } = await desk.run(["ccherd", "spawn", "x", "task"], { env: { ANTHROPIC_API_KEY: "canary" } });
  expect(stderr).toContain("ANTHROPIC_API_KEY is left out");
  expect((await resultOf(desk, "x")).answer).toBe("key=");
  desk.writeJson(".claude/settings.json", { apiKeyHelper: "true" });
  expect(await failure(desk, "spawn", "y", "task")).toContain("apiKeyHelper in ~/.claude/settings.json");
  expect(await agentsOf(desk)).toHaveLength(1);
});

test("a subagent whose folder is gone is not resumed", async () => {
  await using desk = await deskWith({ alice: {} });
  answerAtOnce(desk);
  desk.write("project/sub/file", "");
  await desk.succeed(["ccherd", "spawn", "x", "task"], { cwd: desk.path("project/sub") });
  await resultOf(desk, "x");
  rmSync(desk.path("project/sub"), { recursive: true });
  expect(await failure(desk, "send", "x", "more")).toMatch(/^1 .*project\/sub, which is gone/);
});

test("a subagent's task and result are not dropped early", async () => {
  await using desk = await deskWith({ alice: {} });
  desk.tools.standIn("claude", "exit 3");
  await desk.succeed(["ccherd", "spawn", "x", "Count the sheep"]);
  expect(await resultOf(desk, "x")).toMatchObject({ state: "crashed", problem: expect.stringContaining("code 3") });
  desk.tools.standIn("claude", `printf '{"type":"result","subtype":"success","result":"%s"}' "$(tr '\\n' ' ')"`);
  await desk.succeed(["ccherd", "send", "x", "Try again"]);
  const { answer, resultPath } = await resultOf(desk, "x");
  expect(answer).toMatch(/Count the sheep +Try again/);
  const [finished] = readAgents(desk.ctx);
  const workAfter = (pause: number) => {
    desk.ctx.advance(pause);
    insertAgent(desk.ctx, { ...finished, id: String(desk.ctx.now()), updatedAt: desk.ctx.now() });
    pruneAgents(desk.ctx);
    return [readAgent(desk.ctx, finished.id) !== undefined, desk.exists(resultPath)];
  };
  expect(workAfter(365 * DAY)).toEqual([true, true]);
  for (let day = 2; day <= 30; day++) expect(workAfter(DAY)).toEqual([true, true]);
  expect(workAfter(DAY)).toEqual([false, false]);
});
