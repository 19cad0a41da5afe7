import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { readUsage } from "../../lib/accounts/usage/record.ts";
import { deskWith, installedDeskWith } from "../features/swap/account-sandbox.ts";
import { askOnce, Conversation, openClaude } from "../support/claude.ts";
import { Task } from "../support/task.ts";
import { waitFor } from "../support/wait.ts";

async function withoutFunctionHooks(seats) {
  const desk = await installedDeskWith(seats);
  rmSync(desk.path(".claude/skills/overkit-commands"), { recursive: true });
  return desk;
}

/** A task whose first reply finds the limit at 98%. Its next replies on that account take until the switch. */
function nearlyFullTask(desk, limit, options = {}) {
  const task = new Task(desk.service, { steps: 3, ...options, midway: () => desk.seats.one.setUsage({ [limit]: 98 }) });
  const next = desk.service.script;
  desk.service.script = async (request) => {
    if (request.account === "one" && request.text.includes("Step 2 of")) await waitFor(() => desk.switches()[0]);
    return await next(request);
  };
  return task;
}

async function expectMovedAhead(desk, task) {
  await task.finished();
  expect(task.route().filter((step) => !step.endsWith("200"))).toEqual([]);
  expect(task.route().at(-1)).toBe("two 200");
  expect(desk.switches()).toEqual(["auto: one > two"]);
}

const routeOf = async (desk) => {
  const { checks } = JSON.parse((await desk.run(["overkit", "doctor", "--json"])).stdout);
  return checks.find(({ name }) => name === "At a limit").summary;
};

const percentOf = (desk, name, kind) =>
  readUsage(desk.ctx, desk.account(name).id).windows.find((window) => window.kind === kind)?.percent;

test.each([
  ["a turn", "week", {}],
  ["a subagent", "fiveHour", { inSubagent: true }],
  ["five sessions", "week", { sessions: 5 }],
])("without function hooks, work in %s moves ahead of the %s limit", async (_name, limit, options) => {
  await using desk = await withoutFunctionHooks({ one: {}, two: {} });
  const sessions = await Promise.all(Array.from({ length: options.sessions ?? 1 }, () => openClaude(desk)));
  const task = nearlyFullTask(desk, limit, options);
  await Promise.all(sessions.map((claude) => claude.submit(task.prompt)));
  await expectMovedAhead(desk, task);
  await sessions[0].waitForScreen("⇄ one → two");
  await desk.notified(/Switched from one to two .*98% of its/);
  if (limit === "fiveHour") expect(await routeOf(desk)).toContain("function hooks did not load in 1 of 1 open");
});

test("without function hooks, the tick moves `claude -p` ahead of a model's own limit", async () => {
  await using desk = await withoutFunctionHooks({ one: {}, two: {} });
  const task = nearlyFullTask(desk, "Fable");
  const answer = askOnce(desk, task.prompt, { args: ["--model", "fable"] });
  await desk.service.waitForRequest(({ text }) => text.includes("Step 2 of"));
  desk.ageProbe("one");
  await waitFor(async () => (await desk.run(["overkit", "tick", "move-ahead"])) && desk.switches()[0]);
  expect((await answer).text).toBe(task.report);
  await expectMovedAhead(desk, task);
});

test("without function hooks, a prompt is not sent to an account that is about to fill", async () => {
  await using desk = await withoutFunctionHooks({ one: { usage: { fiveHour: 98 } }, two: {} });
  expect((await askOnce(desk, "Hello")).text).toBe("Reply from two.");
  expect(await routeOf(desk)).toContain("function hooks did not load in the last session");
});

test("with function hooks, a nearly full account is recorded but not left early", async () => {
  await using desk = await installedDeskWith({ one: {}, two: {} });
  const session = desk.own(new Conversation(desk));
  // The second comes too soon after the first to be reported at once.
  for (const week of [40, 50, 99]) {
    desk.seats.one.setUsage({ week });
    await session.ask("Hello");
    await waitFor(() => percentOf(desk, "one", "weekly") === week);
  }
  expect((await session.ask("Hello")).text).toBe("Reply from one.");
  expect(await routeOf(desk)).toContain("the request is resent");

  await desk.succeed(["cswap", "switch", "two"]);
  const token = desk.service.tokens.setupToken(desk.seats.one);
  await askOnce(desk, "Hello", { env: { CLAUDE_CODE_OAUTH_TOKEN: token } });
  expect(desk.turns().at(-1)).toBe("one 200");
  expect(percentOf(desk, "two", "weekly")).toBeLessThan(40);
});

test("with a keychain, a reading from a function hook moves the work ahead of the limit", async () => {
  await using desk = await deskWith({ one: {}, two: {} }, { keychain: true });
  const rateLimits = [{ kind: "five_hour", percentUsed: 98 }];
  const reading = { rateLimits, sentAfter: Date.now(), readAt: Date.now() };
  const stdin = JSON.stringify({ hook_event_name: "session.measure", session_id: "s", reading });
  await desk.succeed(["swap-guard", "hook", "reading"], { stdin });
  expect(desk.switches()).toEqual(["auto: one > two"]);
});
