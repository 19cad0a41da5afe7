import { expect, test } from "bun:test";
import { askOnce, Conversation } from "../support/claude.ts";
import { logIn } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";
import { limitMidTask, Task } from "../support/task.ts";

function signedIn(options) {
  const box = new Sandbox({ kit: false });
  const alice = box.service.addAccount("alice", options);
  logIn(box, alice);
  return { box, alice, [Symbol.asyncDispose]: () => box[Symbol.asyncDispose]() };
}

const limitInfo = (answer) => answer.events.findLast((event) => event.type === "rate_limit_event")?.rate_limit_info;

test("a prompt is answered and logged, with the account's meters and the token counts that were set", async () => {
  await using rig = signedIn({ usage: { fiveHour: 42 } });
  rig.box.service.tokenCounts.cacheRead = 5000;
  const answer = await askOnce(rig.box, "a marker", { args: ["--model", "sonnet"] });
  expect(answer).toMatchObject({ code: 0, isError: false, text: "Reply from alice." });
  expect(answer.events.at(-1).usage).toMatchObject({ input_tokens: 100, cache_read_input_tokens: 5000 });
  expect(limitInfo(answer).unifiedWindows.five_hour.utilization).toBe(0.42);
  expect(rig.box.service.requests("turn")).toMatchObject([
    { account: "alice", model: expect.stringContaining("sonnet"), prompt: expect.stringContaining("a marker") },
  ]);
});

test("a scripted tool call runs, and its result comes back to the script", async () => {
  await using rig = signedIn();
  rig.box.write("project/note.txt", "from the file");
  rig.box.service.script = ({ toolResults: [result] }) =>
    result ? `Read: ${result.text}` : { tools: [{ name: "Bash", input: { command: "cat note.txt" } }] };
  const answer = await askOnce(rig.box, "read it", { args: ["--allowedTools", "Bash"] });
  expect(answer.text).toBe("Read: from the file");
});

test("the client tells each kind of cap from the others", async () => {
  await using rig = signedIn();
  const conversation = new Conversation(rig.box, { args: ["--model", "fable"] });
  const resetsAt = Math.ceil(Date.now() / 1000) + 3600;
  for (const [limit, words] of [
    ["fiveHour", "5-hour limit"],
    ["week", "weekly limit"],
    ["Fable", "Fable limit"],
  ]) {
    rig.alice.cap(limit, { resetsAt: resetsAt * 1000 });
    const answer = await conversation.ask("hello");
    expect(answer).toMatchObject({ isError: true, text: expect.stringContaining(words) });
    expect(limitInfo(answer)).toMatchObject({ status: "rejected", resetsAt });
    rig.alice.setUsage({ [limit]: 5 });
  }
  rig.alice.cap("Opus");
  expect((await conversation.ask("another model's cap")).isError).toBe(false);

  rig.alice.cap();
  rig.alice.extraUsage = { used: 0, limit: 500 };
  expect(limitInfo(await conversation.ask("paid"))).toMatchObject({ isUsingOverage: true });
  rig.alice.extraUsage.used = 500;
  expect((await conversation.ask("spent")).text).toContain("out of usage credits");
  rig.alice.cap("fiveHour", { resetsAt: Date.now() - 1 });
  expect((await conversation.ask("after the reset")).isError).toBe(false);
});

test.each([false, true])("a task meets its limit between tool calls (in a subagent: %p)", async (inSubagent) => {
  await using rig = signedIn();
  const task = limitMidTask(rig.box.service, rig.alice, "week", { inSubagent });
  await askOnce(rig.box, task.prompt);
  expect(task.route().slice(0, 2)).toEqual(["alice 200", "alice 429"]);
  expect(task.requests()[1].toolResults).toEqual([{ text: expect.stringContaining("Step 1"), isError: false }]);
});

test.each([
  ["pro", "opus", ["alice 200", "alice 200", "alice 429"], { five_hour: 1, seven_day: 0.3 }],
  ["max", "opus", ["alice 200", "alice 200", "alice 200"], { five_hour: 0.4, seven_day: 0.23 }],
  ["ultra", "fable", ["alice 200", "alice 200", "alice 200"], { seven_day: 0.21 }],
])("the same work moves the meters of %s by the plan's size", async (plan, model, route, meters) => {
  await using rig = signedIn({ plan });
  rig.box.service.turnCost = 50;
  const task = new Task(rig.box.service);
  const answer = await askOnce(rig.box, task.prompt, { args: ["--model", model] });
  expect(task.route()).toEqual(route);
  const windows = Object.entries(limitInfo(answer).unifiedWindows);
  expect(Object.fromEntries(windows.map(([name, { utilization }]) => [name, utilization]))).toEqual(meters);
});

test("Pro serves Fable only on usage credits", async () => {
  await using rig = signedIn({ plan: "pro" });
  const ask = () => askOnce(rig.box, "hello", { args: ["--model", "fable"] });
  expect((await ask()).isError).toBe(true);
  rig.alice.extraUsage = { used: 0, limit: 500 };
  expect(limitInfo(await ask())).toMatchObject({ isUsingOverage: true });
});

test("slowdowns and server errors are not caps", async () => {
  await using rig = signedIn();
  const conversation = new Conversation(rig.box, { env: { CLAUDE_CODE_MAX_RETRIES: "0" } });
  for (const [failure, words] of [
    ["slowdown", "not your usage limit"],
    ["serverError", "API Error: 500"],
    ["overloaded", "API Error: 529"],
  ]) {
    rig.alice.failure = failure;
    expect((await conversation.ask("hello")).text).toContain(words);
  }
});

test("get_usage returns per-model limits and extra usage, and nothing when the endpoint is throttled", async () => {
  await using rig = signedIn({ plan: "teamPremium", usage: { week: 61, Fable: 73 } });
  rig.alice.extraUsage = { used: 1250, limit: 5000 };
  const usage = await new Conversation(rig.box).control("get_usage");
  expect(usage).toMatchObject({
    subscription_type: "team",
    rate_limits: { seven_day: { utilization: 61 }, extra_usage: { used_credits: 1250, utilization: 25 } },
  });
  expect(usage.rate_limits.limits.at(-1)).toMatchObject({ percent: 73, scope: { model: { display_name: "Fable" } } });

  rig.alice.usageThrottled = true;
  logIn(rig.box, rig.alice, "other");
  expect((await new Conversation(rig.box, { dir: "other" }).control("get_usage")).rate_limits).toBeNull();
  expect(rig.box.service.requests("turn")).toEqual([]);
});
