import { expect, test } from "bun:test";
import { runConcurrently, runTick } from "../../../lib/app/tasks/run.ts";
import { recentFailures } from "../../../lib/core/failures.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../../lib/core/time.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";

const task = (name: string, period: number, work: () => unknown = () => {}) => ({
  name,
  period,
  run: work,
});

test("each task keeps its period when the scheduler fires early or the clock is set back", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const tasks = [task("often", MINUTE), task("seldom", HOUR)];
  const ran = [];
  for (const step of [0, SECOND, 55 * SECOND, HOUR, -DAY]) {
    ctx.advance(step);
    ran.push((await runTick(ctx, tasks))?.map((outcome) => outcome.name).join());
  }
  expect(ran).toEqual(["often,seldom", "", "often", "often,seldom", "often,seldom"]);
});

test("a task that fails counts as a logged run and blocks no other", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const tasks = [task("broken", HOUR, () => Promise.reject(new Error("No luck."))), task("sound", HOUR)];
  expect(await runTick(ctx, tasks)).toEqual([{ name: "broken", error: "No luck." }, { name: "sound" }]);
  expect(recentFailures(ctx, 0)).toMatchObject([{ where: "tick broken", message: "No luck." }]);
  expect(await runTick(ctx, tasks)).toEqual([]);
});

test("a tick does nothing while another is running", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  let second = "";
  const slow = task("slow", HOUR, async () => {
    second = await box.succeed(["overkit", "tick"]);
  });
  await runTick(ctx, [slow]);
  expect(second).toBe("Another tick is running.\n");
});

test("a concurrent task is not started again while it is running", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  let runs = 0;
  const tasks = [task("slow", 0, () => ++runs === 1 && runConcurrently(ctx, "dashboard", tasks))];
  await runConcurrently(ctx, "dashboard", tasks);
  expect(runs).toBe(1);
});

test.each([
  [["nonesuch"], /no such worker/],
  [["probe", "[not JSON"], /JSON/],
])("a worker started with %j logs the failure", async (args, message) => {
  await using box = new Sandbox();
  await box.succeed(["cswap", "--worker", ...args]);
  expect(recentFailures(contextIn(box), 0)[0].message).toMatch(message);
});

test("a session starts a tick only when ticks are enabled and overdue", async () => {
  await using box = new Sandbox();
  const tasks = ".local/share/overkit/notes/tasks/tick-keepalive.json";
  const pulse = ".local/share/overkit/notes/tick/pulse.json";
  const stopAfter = async (silence: number) => {
    box.writeJson(pulse, { at: Date.now() - silence });
    const stdin = JSON.stringify({ hook_event_name: "Stop", session_id: "s" });
    expect(await box.succeed(["swap-guard", "hook", "stop"], { stdin })).toBe("");
  };
  await stopAfter(MINUTE);
  await box.succeed(["overkit", "config", "set", "tick.enabled", "false"]);
  await stopAfter(HOUR);
  await box.succeed(["overkit", "config", "unset", "tick.enabled"]);
  expect(box.exists(tasks)).toBe(false);
  await stopAfter(3 * MINUTE);
  await waitFor(() => box.exists(tasks));
});
