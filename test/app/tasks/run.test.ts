import { expect, test } from "bun:test";
import { runChores } from "../../../lib/app/tasks/run.ts";
import { recentFailures } from "../../../lib/core/failures.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../../lib/core/time.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";

const chore = (name: string, period: number, work: () => unknown = () => {}) => ({
  name,
  period,
  load: async () => ({ default: work }),
});

test("each chore keeps its own period, under a scheduler that fires early and a clock that is set back", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const chores = [chore("often", MINUTE), chore("seldom", HOUR)];
  const ran = [];
  for (const step of [0, SECOND, 55 * SECOND, HOUR, -DAY]) {
    ctx.advance(step);
    ran.push((await runChores(ctx, chores))?.map((outcome) => outcome.chore).join());
  }
  expect(ran).toEqual(["often,seldom", "", "often", "often,seldom", "often,seldom"]);
});

test("a failing chore is logged, waits its period, and does not stop the next", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const chores = [chore("broken", HOUR, () => Promise.reject(new Error("No luck."))), chore("sound", HOUR)];
  expect(await runChores(ctx, chores)).toEqual([{ chore: "broken", error: "No luck." }, { chore: "sound" }]);
  expect(recentFailures(ctx, 0)).toMatchObject([{ where: "tick broken", message: "No luck." }]);
  expect(await runChores(ctx, chores)).toEqual([]);
});

test("a tick does nothing while another is running", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  let second = "";
  const slow = chore("slow", HOUR, async () => {
    second = await box.succeed(["overkit", "tick"]);
  });
  await runChores(ctx, [slow]);
  expect(second).toBe("Another tick is running.\n");
});

test("a session starts a tick only once ticks are overdue, and not when they are turned off", async () => {
  await using box = new Sandbox();
  const chores = ".local/share/overkit/notes/tick/chores.json";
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
  expect(box.exists(chores)).toBe(false);
  await stopAfter(3 * MINUTE);
  await waitFor(() => box.exists(chores));
});
