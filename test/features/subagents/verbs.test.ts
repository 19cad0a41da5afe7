import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import { withRefusal } from "../../../lib/accounts/usage/usage.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { insertAgent, pruneAgents, readAgent, readAgents } from "../../../lib/features/subagents/store.ts";
import { type AccountSandbox, boxWith } from "../swap/account-sandbox.ts";
import { agentsOf, resultOf } from "./helpers.ts";

function answerAtOnce(box: AccountSandbox<string>, answer = "Fine.") {
  box.tools.standIn(
    "claude",
    `printf '%s\\n' '${JSON.stringify({ type: "result", subtype: "success", result: answer })}'`,
  );
}

async function failure(box: AccountSandbox<string>, ...args: string[]) {
  const { code, stderr } = await box.run(["ccherd", ...args]);
  return `${code} ${stderr}`;
}

test("bad input is refused with a clear error", async () => {
  await using box = await boxWith({ alice: {} });
  answerAtOnce(box, "\x1b[2JFine.");
  for (const name of ["../x", "a/b", ".", "", "x".repeat(49)]) {
    expect(await failure(box, "spawn", name, "task")).toMatch(/^1 .*cannot be a subagent's name/);
  }
  expect(await failure(box, "spawn", "x", " ")).toMatch(/^2 .*text is missing/);
  expect(await failure(box, "spawn", "x", "task", "--account", "zed")).toContain('no account "zed"');
  expect(await failure(box, "spawn", "x", "task", "--permission-mode", "all")).toMatch(/^2 .*takes plan, dontAsk/);
  expect((await box.run(["ccherd", "spawn", "x", "-"], { stdin: "x".repeat(500_001) })).stderr).toContain("500 kB");
  expect((await box.run(["ccherd", "spawn", "x", "task"], { cwd: "." })).stderr).toContain("not been told to trust");
  expect(await agentsOf(box)).toEqual([]);

  await box.succeed(["ccherd", "spawn", "twin", "task"]);
  expect(await box.succeed(["ccherd", "result", "twin", "--wait"])).toBe("[2JFine.\n");
  expect(await failure(box, "spawn", "TWIN", "task")).toMatch(/^1 .*already a subagent named "TWIN"/);
  for (const verb of ["result", "log", "kill"])
    expect(await failure(box, verb, "ghost")).toContain('no subagent "ghost"');
  expect(await failure(box, "send", "ghost", "hello")).toMatch(/^1 .*no subagent or live session "ghost"/);
  await box.succeed(["ccherd", "forget", "twin"]);
  await box.succeed(["ccherd", "spawn", "twin", "--", "--task", "with", "dashes"]);
  expect(await resultOf(box, "twin")).toMatchObject({ task: "--task with dashes" });
});

test("spawn pays for extra usage only when told to", async () => {
  await using box = await boxWith({ alice: { usage: { fiveHour: 91 } }, bob: { usage: { week: 100 } } });
  answerAtOnce(box);
  updateUsage(box.ctx, box.account("bob").id, (usage) => ({ ...usage, extra: { enabled: true, currency: "USD" } }));
  expect(await failure(box, "spawn", "x", "task")).toMatch(/alice: 5h at 91%; bob: week at 100%.*alice frees at/);
  expect(await failure(box, "spawn", "x", "task", "--account", "bob")).toContain("bob: week at 100%");
  expect(await box.succeed(["ccherd", "accounts"])).toMatch(/alice.*\n.*91%.*(\n.+)*skipped: 5h at 91%/);
  await box.succeed(["ccherd", "config", "when-saturated", "use"]);
  expect(await box.succeed(["ccherd", "spawn", "paid", "task"])).toContain("on bob");
  await box.succeed(["ccherd", "config", "five-hour-limit", "95"]);
  expect(await box.succeed(["ccherd", "spawn", "free", "task"])).toContain("on alice");
  expect(await box.succeed(["ccherd", "accounts"])).toMatch(/alice.*(\n.+)*← next/);
  expect(await failure(box, "config", "weekly-limit", "150")).toContain("a number from 1 to 100");
});

test("an account that is out of credits stays out hours later, until it is unblocked by hand", async () => {
  await using box = await boxWith({ alice: {} });
  answerAtOnce(box);
  updateUsage(box.ctx, box.account("alice").id, (usage) =>
    withRefusal(usage, { kind: "credits" }, Date.now() - 6 * HOUR),
  );
  expect(await failure(box, "spawn", "x", "task")).toContain("alice: usage limit reached");
  await box.succeed(["cswap", "unblock", "alice"]);
  await box.succeed(["ccherd", "spawn", "x", "task"]);
});

test("work stays in the caller's pool unless the pools are joined", async () => {
  await using box = await boxWith({ work: { plan: "team", usage: { week: 99 } }, personal: {} });
  answerAtOnce(box);
  expect(await failure(box, "spawn", "x", "task")).toContain("personal: in another pool");
  box.configure('[pools]\njoin = "work+personal"');
  await box.succeed(["ccherd", "spawn", "x", "task"]);
  expect(await resultOf(box, "x")).toMatchObject({ account: { alias: "personal" } });
});

test("from a terminal, a mapped folder's subagents stay in its pool", async () => {
  await using box = await boxWith({ personal: {}, work: { plan: "team", usage: { week: 60 } } });
  answerAtOnce(box);
  await box.succeed(["cswap", "map", "work"]);
  await box.succeed(["ccherd", "spawn", "x", "task"]);
  expect(await resultOf(box, "x")).toMatchObject({ account: { alias: "work" } });
  await box.succeed(["cswap", "remove", "work", "--yes"]);
  expect(await failure(box, "spawn", "y", "task")).toContain("~/project is mapped to work, which has been removed");
});

test("a session with a login of its own does not borrow the machine's", async () => {
  await using box = await boxWith({ personal: {} });
  answerAtOnce(box);
  box.writeJson(`.claude/sessions/${process.pid}.json`, {
    pid: process.pid,
    sessionId: "s",
    entrypoint: "claude-desktop",
  });
  const { stderr } = await box.run(["ccherd", "spawn", "x", "task"], { env: { CLAUDE_PID: String(process.pid) } });
  expect(stderr).toContain("no telling which pool");
});

test("an API key never pays for a subagent by default", async () => {
  await using box = await boxWith({ alice: {} });
  box.tools.standIn(
    "claude",
    'printf \'{"type":"result","subtype":"success","result":"key=%s"}\' "$ANTHROPIC_API_KEY"',
  );
  const { stderr } = await box.run(["ccherd", "spawn", "x", "task"], { env: { ANTHROPIC_API_KEY: "canary" } });
  expect(stderr).toContain("ANTHROPIC_API_KEY is left out");
  expect((await resultOf(box, "x")).answer).toBe("key=");
  box.writeJson(".claude/settings.json", { apiKeyHelper: "true" });
  expect(await failure(box, "spawn", "y", "task")).toContain("apiKeyHelper in ~/.claude/settings.json");
  expect(await agentsOf(box)).toHaveLength(1);
});

test("a subagent whose folder is gone is not resumed", async () => {
  await using box = await boxWith({ alice: {} });
  answerAtOnce(box);
  box.write("project/sub/file", "");
  await box.succeed(["ccherd", "spawn", "x", "task"], { cwd: box.path("project/sub") });
  await resultOf(box, "x");
  rmSync(box.path("project/sub"), { recursive: true });
  expect(await failure(box, "send", "x", "more")).toMatch(/^1 .*project\/sub, which is gone/);
});

test("a subagent's task and result are not dropped early", async () => {
  await using box = await boxWith({ alice: {} });
  box.tools.standIn("claude", "exit 3");
  await box.succeed(["ccherd", "spawn", "x", "Count the sheep"]);
  expect(await resultOf(box, "x")).toMatchObject({ state: "crashed", problem: expect.stringContaining("code 3") });
  box.tools.standIn("claude", `printf '{"type":"result","subtype":"success","result":"%s"}' "$(tr '\\n' ' ')"`);
  await box.succeed(["ccherd", "send", "x", "Try again"]);
  const { answer, resultPath } = await resultOf(box, "x");
  expect(answer).toMatch(/Count the sheep +Try again/);
  const [finished] = readAgents(box.ctx);
  const workAfter = (pause: number) => {
    box.ctx.advance(pause);
    insertAgent(box.ctx, { ...finished, id: String(box.ctx.now()), updatedAt: box.ctx.now() });
    pruneAgents(box.ctx);
    return [readAgent(box.ctx, finished.id) !== undefined, box.exists(resultPath)];
  };
  expect(workAfter(365 * DAY)).toEqual([true, true]);
  for (let day = 2; day <= 30; day++) expect(workAfter(DAY)).toEqual([true, true]);
  expect(workAfter(DAY)).toEqual([false, false]);
});
