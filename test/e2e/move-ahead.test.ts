import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { readUsage } from "../../lib/accounts/usage/record.ts";
import { boxWith, installedBoxWith } from "../features/swap/account-sandbox.ts";
import { askOnce, Conversation, openClaude } from "../support/claude.ts";
import { Task } from "../support/task.ts";
import { waitFor } from "../support/wait.ts";

async function withoutFunctionHooks(seats) {
  const box = await installedBoxWith(seats);
  rmSync(box.path(".claude/skills/overkit-commands"), { recursive: true });
  return box;
}

/** A task whose first reply finds the limit at 98%. Its next replies on that account take until the switch. */
function nearlyFullTask(box, limit, options = {}) {
  const task = new Task(box.service, { steps: 3, ...options, midway: () => box.seats.one.setUsage({ [limit]: 98 }) });
  const next = box.service.script;
  box.service.script = async (request) => {
    if (request.account === "one" && request.text.includes("Step 2 of")) await waitFor(() => box.switches()[0]);
    return await next(request);
  };
  return task;
}

async function expectMovedAhead(box, task) {
  await task.finished();
  expect(task.route().filter((step) => !step.endsWith("200"))).toEqual([]);
  expect(task.route().at(-1)).toBe("two 200");
  expect(box.switches()).toEqual(["auto: one > two"]);
}

const routeOf = async (box) => {
  const { checks } = JSON.parse((await box.run(["overkit", "doctor", "--json"])).stdout);
  return checks.find(({ name }) => name === "At a limit").summary;
};

const percentOf = (box, name, kind) =>
  readUsage(box.ctx, box.account(name).id).windows.find((window) => window.kind === kind)?.percent;

test.each([
  ["a turn", "week", {}],
  ["a subagent", "fiveHour", { inSubagent: true }],
  ["five sessions", "week", { sessions: 5 }],
])("without function hooks, work in %s moves ahead of the %s limit", async (_name, limit, options) => {
  await using box = await withoutFunctionHooks({ one: {}, two: {} });
  const sessions = await Promise.all(Array.from({ length: options.sessions ?? 1 }, () => openClaude(box)));
  const task = nearlyFullTask(box, limit, options);
  await Promise.all(sessions.map((claude) => claude.submit(task.prompt)));
  await expectMovedAhead(box, task);
  await sessions[0].waitForScreen("⇄ one → two");
  await box.notified(/Switched from one to two .*98% of its/);
  if (limit === "fiveHour") expect(await routeOf(box)).toContain("function hooks did not load in 1 of 1 open");
});

test("without function hooks, the tick moves `claude -p` ahead of a model's own limit", async () => {
  await using box = await withoutFunctionHooks({ one: {}, two: {} });
  const task = nearlyFullTask(box, "Fable");
  const answer = askOnce(box, task.prompt, { args: ["--model", "fable"] });
  await box.service.waitForRequest(({ text }) => text.includes("Step 2 of"));
  box.ageProbe("one");
  await waitFor(async () => (await box.run(["overkit", "tick", "move-ahead"])) && box.switches()[0]);
  expect((await answer).text).toBe(task.report);
  await expectMovedAhead(box, task);
});

test("without function hooks, a prompt is not sent to an account that is about to fill", async () => {
  await using box = await withoutFunctionHooks({ one: { usage: { fiveHour: 98 } }, two: {} });
  expect((await askOnce(box, "Hello")).text).toBe("Reply from two.");
  expect(await routeOf(box)).toContain("function hooks did not load in the last session");
});

test("with function hooks, a nearly full account is recorded but not left early", async () => {
  await using box = await installedBoxWith({ one: {}, two: {} });
  const session = box.own(new Conversation(box));
  // The second comes too soon after the first to be reported at once.
  for (const week of [40, 50, 99]) {
    box.seats.one.setUsage({ week });
    await session.ask("Hello");
    await waitFor(() => percentOf(box, "one", "weekly") === week);
  }
  expect((await session.ask("Hello")).text).toBe("Reply from one.");
  expect(await routeOf(box)).toContain("the request is resent");

  await box.succeed(["cswap", "switch", "two"]);
  const token = box.service.tokens.setupToken(box.seats.one);
  await askOnce(box, "Hello", { env: { CLAUDE_CODE_OAUTH_TOKEN: token } });
  expect(box.turns().at(-1)).toBe("one 200");
  expect(percentOf(box, "two", "weekly")).toBeLessThan(40);
});

test("with a keychain, a reading from a function hook moves the work ahead of the limit", async () => {
  await using box = await boxWith({ one: {}, two: {} }, { keychain: true });
  const rateLimits = [{ kind: "five_hour", percentUsed: 98 }];
  const reading = { rateLimits, sentAfter: Date.now(), readAt: Date.now() };
  const stdin = JSON.stringify({ hook_event_name: "session.measure", session_id: "s", reading });
  await box.succeed(["swap-guard", "hook", "reading"], { stdin });
  expect(box.switches()).toEqual(["auto: one > two"]);
});
