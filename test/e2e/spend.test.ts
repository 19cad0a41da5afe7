import { expect, test } from "bun:test";
import { registerNext, seat } from "../app/commands/cswap/setup.ts";
import { column, spend } from "../features/spend/spend.ts";
import { askOnce, Conversation } from "../support/claude.ts";
import { logInToCodex, setUpCodex } from "../support/codex.ts";
import { logIn } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";

test("a conversation with a subagent, a fork and a compaction costs what the client says", async () => {
  await using box = new Sandbox();
  logIn(box, box.service.addAccount("alice"));
  await box.succeed(["cswap", "add", "--alias", "alice"]);
  box.service.tokenCounts = { input: 1234, output: 567, cacheRead: 20_000, cacheWrite: 3000 };
  const input = { description: "look", prompt: "Look around.", model: "sonnet", run_in_background: false };
  box.service.script = ({ prompt }) =>
    prompt.includes("Delegate this.") && !prompt.includes("<summary>")
      ? { text: "Delegating.", tools: [{ name: "Agent", input }] }
      : "<summary>So far, so good.</summary>";
  const { sessionId } = await askOnce(box, "Delegate this.", { args: ["--model", "fable", "--name", "Survey"] });
  await using fork = new Conversation(box, { args: ["--resume", sessionId, "--fork-session"] });
  await fork.ask("Go on.");
  await fork.ask("/compact");
  const { events } = await fork.ask("And finish.");
  await fork.end();

  // A fork inherits its parent's cost, so the last figure covers both.
  const { total_cost_usd, modelUsage } = events.at(-1);
  const report = await spend(box);
  expect(fork.events().some((event) => event.subtype === "compact_boundary")).toBe(true);
  expect(report.total.responses).toBe(box.service.requests("turn").length);
  expect(report.total.costUsd).toBeCloseTo(total_cost_usd, 7);
  expect(Object.keys(report.byModel)).toEqual(["claude-fable-5-2", "claude-sonnet-5-6"]);
  for (const [model, { costUsd }] of Object.entries(report.byModel)) {
    expect(costUsd).toBeCloseTo(modelUsage[model].costUSD, 7);
  }
  expect(report.bySession[sessionId]).toMatchObject({ responses: 3, title: "Survey" });
  expect(Object.keys(report.byAccount)).toEqual(["alice"]);
});

test("two seats of one organization are each charged for the requests that they served", async () => {
  await using box = new Sandbox();
  for (const name of ["ann", "ben"]) await registerNext(box, name, { plan: "team", organization: "Acme" });
  await box.succeed(["overkit", "install", "--policy"]);
  box.service.script = ({ account }) => ({ tokens: { output: account === "ann" ? 1 : 100 } });
  await using open = new Conversation(box);
  await open.ask("On ben.");
  await box.succeed(["cswap", "switch", "ann", "--force"]);
  await open.ask("On ann.");
  expect((await open.ask("/swap spend 2 account")).text).toMatch(/\(2 days\).*\nAccount .*\nben .*\nann /s);
  expect((await open.ask("/swap spend banana")).text).toContain("Type: /swap spend [DAYS");
  await open.end();
  await askOnce(box, "Pinned to ben.", { command: ["cswap", "run", "ben", "--"] });

  const turns = box.service.requests("turn");
  expect(turns.map((turn) => turn.account)).toEqual(["ben", "ann", "ben"]);
  expect(column((await spend(box)).byAccount, "output")).toEqual({ ann: 1, ben: 200 });
  expect(turns.map((turn) => turn.text.split("# Model routing").length - 1)).toEqual([1, 1, 1]);
});

test("a real Codex thread, resumed and forked, counts each request once", async () => {
  await using box = new Sandbox();
  const service = setUpCodex(box);
  logInToCodex(box, service, "carol");
  const codex = (...args) => box.succeed(["codex", "exec", "--json", "--skip-git-repo-check", ...args]);
  const thread = JSON.parse((await codex("One.")).split("\n")[0]).thread_id;
  const { total: one } = await spend(box);
  await codex("resume", thread, "Two.");
  await codex("fork", thread, "Three.");
  const { total } = await spend(box);
  expect(service.turns).toHaveLength(3);
  expect(one.costUsd).toBeGreaterThan(0);
  expect(total).toMatchObject({ responses: 3, input: 3 * one.input, output: 3 * one.output, partial: false });

  await codex("-c", 'service_tier="fast"', "Four.");
  expect((await spend(box)).total).toMatchObject({ responses: 4, partial: true });
});

test("each session's share of a moving weekly meter is within 10% of the truth", async () => {
  await using box = new Sandbox();
  await registerNext(box, "alice", { plan: "ultra" });
  await box.succeed(["overkit", "install"]);
  await box.succeed(["cswap", "list"]);
  const alice = seat(box, "alice");
  const truth = {};
  const ask = async (conversation, tokenCounts) => {
    box.service.tokenCounts = { input: 1000, cacheRead: 50_000, cacheWrite: 5000, ...tokenCounts };
    const before = alice.meters.week.percent;
    const session = (await conversation.ask("Go on.")).events.at(-1).session_id;
    truth[session] = (truth[session] ?? 0) + alice.meters.week.percent - before;
  };
  // A session reports the meters at intervals and when it ends, so each round ends its sessions.
  for (let round = 0; round < 4; round++) {
    const resumed = (index) => ({ args: round > 0 ? ["--resume", Object.keys(truth)[index]] : [] });
    await using large = new Conversation(box, resumed(0));
    await using small = new Conversation(box, resumed(1));
    if (round === 2) alice.setUsage({ week: alice.meters.week.percent + 15 });
    for (let turn = 0; turn < 3; turn++) {
      await ask(large, { output: 700_000 });
      await ask(small, { output: 100_000 * (round + 1) });
    }
    await Promise.all([large.end(), small.end()]);
  }
  // The stand-in weighs every model alike, so here the list price is a poor guide and the meter has to correct it.
  for (let round = 0; round < 3; round++) {
    const resumed = round > 0 ? ["--resume", Object.keys(truth)[2]] : [];
    await using cheap = new Conversation(box, { args: ["--model", "sonnet", ...resumed] });
    for (let turn = 0; turn < 3; turn++) await ask(cheap, { output: 600_000 });
    await cheap.end();
  }

  const week = (await spend(box, ["--limits"])).limits.find(({ limit }) => limit === "week");
  expect(week.bySession).toContainAllKeys(Object.keys(truth));
  for (const [session, share] of Object.entries(truth)) expect(week.bySession[session] / share).toBeWithin(0.9, 1.1);
  expect(week.elsewhere).toBeWithin(20 + 15 - 2, 20 + 15 + 2);
  const text = await box.succeed(["swap-guard", "swap", "spend", "limits"]);
  expect(text).toMatch(/elsewhere +~3\d%.*Burning fastest now.*alice week +~1\d%/s);
});
