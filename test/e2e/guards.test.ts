import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { Conversation } from "../support/claude.ts";
import { logIn } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";
import { Task } from "../support/task.ts";

/** A session on the top tier, and a way to have the model make one tool call. It returns the request after that. */
async function openSession(box, beforeStart = async () => {}, plan = "max") {
  logIn(box, box.service.addAccount("alice", { plan }));
  box.write("project/.claude/agents/scout.md", "---\nname: scout\ndescription: Looks\nmodel: haiku\n---\nLook.");
  const installed = await box.succeed(["overkit", "install", "--policy", "--codex"]);
  await beforeStart();
  const session = box.own(
    new Conversation(box, { args: ["--model", "fable", "--allowedTools", "Workflow,Bash,Edit"] }),
  );
  const call = async (name, input) => {
    const [skip, marker] = [box.service.log.length, crypto.randomUUID()];
    box.service.script = ({ prompt }) => (prompt.includes(marker) ? { tools: [{ name, input }] } : undefined);
    await session.ask(marker);
    return await box.service.waitForRequest((request) => request.toolResults.length > 0, skip);
  };
  const advice = async (times, name, input) => {
    const heard = [];
    while (heard.length < times)
      heard.push(/loop guard.*(different approach|Stop)/.exec((await call(name, input)).prompt)?.[1]);
    return heard;
  };
  return { installed, session, call, advice };
}

const THIRD_TIME = [undefined, undefined, "different approach"];
const turnOnByHand = (box) => box.write(".config/overkit/config.toml", "guards.LOOP = 'on'\n");
const removeFunctionHooks = (box) => rmSync(box.path(".claude/skills/overkit-commands"), { recursive: true });

test("the routing guard blocks only what would inherit the top tier", async () => {
  await using box = new Sandbox();
  const { installed, session, call } = await openSession(box);
  expect(installed).toContain("The routing guard is on");
  const agent = (prompt, more) => call("Agent", { description: "work", prompt, run_in_background: false, ...more });
  const workflow = (body) =>
    call("Workflow", { script: `export const meta = { name: "w", description: "d", phases: [] }\n${body}` });

  expect((await agent("Child: blocked")).prompt).toContain("this subagent names no model. Call it again with model");
  expect((await workflow('await agent("Child: blocked")')).prompt).toContain("agent() names no model on line 2");
  await agent("Child: named", { model: "sonnet" });
  await agent("Child: defined", { subagent_type: "scout" });
  expect((await session.ask("/swap guard off")).text).toContain("The routing guard is off");
  await agent("Child: unguarded");
  await session.ask("/swap guard on");
  await workflow('const cheap = { model: "haiku" }\nreturn await agent("Child: spread", { ...cheap })');
  await box.service.waitForRequest(({ prompt }) => prompt.includes("Child: spread"));

  const children = box.service.requests(({ prompt, kind }) => kind === "turn" && prompt.includes("Child: "));
  expect(children.map(({ prompt, model }) => `${/Child: (\w+)/.exec(prompt)[1]} ${model.split("-")[1]}`)).toEqual([
    "named sonnet",
    "defined haiku",
    "unguarded fable",
    "spread haiku",
  ]);
});

test("the loop guard warns at the third and the sixth failure", async () => {
  await using box = new Sandbox();
  const { session, call, advice } = await openSession(box);
  const failing = { command: 'echo "main.ts:$RANDOM failed after $RANDOM ms"; exit 1' };
  expect(await advice(3, "Bash", failing)).toEqual([undefined, undefined, undefined]);
  await session.ask("/swap loop on");
  expect(await advice(2, "Bash", failing)).toEqual([undefined, undefined]);
  await call("Bash", { command: "true" });
  expect(await advice(4, "Bash", failing)).toEqual(["different approach", undefined, undefined, "Stop"]);
  const invalid = { file_path: box.path("project/missing"), old_string: "a", new_string: "b" };
  expect(await advice(3, "Edit", invalid)).toEqual([undefined, undefined, "different approach"]);
});

test.each([true, false])(
  "a session that starts with the loop guard on counts each failure once (function hooks: %p)",
  async (hasFunctionHooks) => {
    await using box = new Sandbox();
    const { advice } = await openSession(box, async () => {
      if (!hasFunctionHooks) removeFunctionHooks(box);
      await box.succeed(["overkit", "config", "set", "guards.loop", "true"]);
    });
    expect(await advice(3, "Bash", { command: "exit 1" })).toEqual(THIRD_TIME);
    const invalid = { file_path: box.path("project/missing"), old_string: "a", new_string: "b" };
    expect(await advice(3, "Edit", invalid)).toEqual(THIRD_TIME);
    await box.succeed(["overkit", "config", "unset", "guards.loop"]);
    expect(box.exists(".claude/skills/overkit-loop-guard/hooks/hooks.json")).toBe(false);
  },
);

test("an edit of the settings file turns the loop guard on in an open session", async () => {
  await using box = new Sandbox();
  const { session, advice } = await openSession(box);
  await session.ask("Hello");
  turnOnByHand(box);
  expect(await advice(3, "Bash", { command: "exit 1" })).toEqual(THIRD_TIME);
  expect(session.process.stdout).not.toContain("type: /reload-plugins");
});

test.each([
  ["without function hooks", "max"],
  ["on a team seat", "teamPremium"],
])("%s, an open session is told once how to load the loop guard", async (_name, plan) => {
  await using box = new Sandbox();
  const { session, advice } = await openSession(box, async () => plan === "max" && removeFunctionHooks(box), plan);
  await session.ask("Hello");
  turnOnByHand(box);
  const isTold = async () => JSON.stringify((await session.ask("Hello")).events).includes("type: /reload-plugins");
  expect([await isTold(), await isTold()]).toEqual([true, false]);
  await session.ask("/reload-plugins");
  expect(await advice(3, "Bash", { command: "exit 1" })).toEqual(THIRD_TIME);
});

test("with default settings, no hook process starts for a tool call, even one that fails", async () => {
  await using box = new Sandbox();
  const since = performance.now();
  const { session, call } = await openSession(box, async () => {
    const program = box.path(".local/lib/overkit/bin/swap-guard");
    box.tools.standIn("logged", `exec '${program}' "$@"`);
    for (const file of new Bun.Glob("*/hooks/*").scanSync({ cwd: box.path(".claude/skills"), absolute: true }))
      box.write(file, box.read(file).replaceAll(program, box.tools.path("logged")));
  });
  await call("Bash", { command: "exit 1" });
  await call("Edit", { file_path: box.path("project/missing"), old_string: "a", new_string: "b" });
  const task = new Task(box.service, { steps: 10 });
  expect((await session.ask(task.prompt)).text).toBe(task.report);
  const started = box.tools.calls("logged").map(([, name]) => name);
  expect(new Set(started)).toEqual(new Set(["function-hooks", "session-start", "prompt", "reading", "stop"]));
  // A reading is also reported every 10 seconds.
  expect(started.filter((name) => name === "reading").length).toBeLessThan(3 + (performance.now() - since) / 10_000);
});
