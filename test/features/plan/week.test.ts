import { expect, test } from "bun:test";
import { readForecast } from "../../../lib/accounts/forecast/read.ts";
import { addReading, WEEKLY } from "../../../lib/accounts/usage/readings.ts";
import { DAY, HOUR, MINUTE, WEEK } from "../../../lib/core/time.ts";
import { describePlan } from "../../../lib/features/plan/describe.ts";
import { planText } from "../../../lib/features/plan/segment.ts";
import { readWeekPlan, refreshSegment } from "../../../lib/features/plan/week.ts";
import { contextIn } from "../../support/context.ts";
import { type AccountSandbox, boxWith } from "../swap/account-sandbox.ts";

const week = (percent: number, hours: number) => ({ percent, resetsAt: Date.now() + hours * HOUR });
const words = (box: AccountSandbox<"alice">) => describePlan(readWeekPlan(box.ctx), 200);

/** Three past weeks, each of which rose evenly to this percentage. */
function addWeeks(box: AccountSandbox<"alice">, percent: number) {
  const lastReset = (box.seats.alice.meters.week?.resetsAt ?? 0) - WEEK;
  for (let resetsAt = lastReset - 2 * WEEK; resetsAt <= lastReset; resetsAt += WEEK) {
    for (let step = 1; step <= 10; step++) {
      const reading = { at: resetsAt - WEEK + step * 16 * HOUR, percent: (step * percent) / 10, resetsAt };
      addReading(box.ctx, box.account("alice").id, WEEKLY, reading);
    }
  }
}

test("a week that resets today is judged with the days after the reset", async () => {
  await using box = await boxWith({ alice: { plan: "ultra", usage: { week: week(90, 1) } } });
  addWeeks(box, 100);
  const { stop } = readForecast(box.ctx)[0] ?? {};
  expect(stop?.chance).toBeGreaterThan(0.2);
  expect(stop?.at).toBeGreaterThan(Date.now() + 3 * DAY);
  expect(words(box)).toMatch(/A stop at the weekly limit is likeliest around .*, until \w+ \w+ \d+ \d\d:\d\d/);
});

test.each([
  [{ week: 100 }, /^Your quota is used up until \w+ [\d:]+\.\nNone/],
  [{ fiveHour: 100 }, /You are at the 5-hour limit until/],
  [{ fiveHour: 99.9 }, /A stop at the 5-hour limit is likeliest around/],
  [{ Fable: 100 }, /You are at the limit for Fable until/],
])("with %j used, the plan names that limit", async (usage, sentence) => {
  await using box = await boxWith({ alice: { usage } });
  expect(words(box)).toMatch(sentence);
});

test("a week that is nearly used up is not shown as 100%", async () => {
  await using box = await boxWith({ alice: { usage: { week: 99.6 } } });
  expect(words(box)).toMatch(/^alice .* 99% /m);
});

test("another account's room is no 5-hour stop", async () => {
  await using box = await boxWith({ alice: { usage: { fiveHour: 100 } }, bob: { plan: "ultra" } });
  expect(words(box)).not.toContain("5-hour");
});

test("tonight may use no more than the 5-hour windows that end in time", async () => {
  await using box = await boxWith({ alice: { usage: { week: week(5, 30) } } });
  const tonight = (end: string) => {
    box.write(".overnight/config.toml", `[window]\nstart = "01:00"\nend = "${end}"\n`);
    return readWeekPlan(box.ctx).supplies[0]?.tonight.map(({ percent }) => percent);
  };
  expect([tonight("03:00"), tonight("07:00"), tonight("10:00")]).toEqual([[], [9], [18]]);
});

test.each([
  [10, /^📅 \d+% spare$/],
  [99, /^📅 runs out ~\w+ \d\d:\d\d$/],
  [100, /^📅 used up until \w+ \d\d:\d\d$/],
])("at %d percent, the statusline's segment says so for an hour", async (percent, text) => {
  await using box = await boxWith({ alice: { usage: { week: week(percent, 72) } } });
  addWeeks(box, 40);
  refreshSegment(box.ctx);
  expect(planText(box.ctx)).toMatch(text);
  expect(planText(contextIn(box, { now: () => Date.now() + 61 * MINUTE }))).toBeUndefined();
});

test("habits are learned again after an hour", async () => {
  await using box = await boxWith({ alice: {} });
  addWeeks(box, 40);
  const daysAfter = (minutes: number) =>
    readForecast(contextIn(box, { now: () => Date.now() + minutes * MINUTE }))[0]?.days ?? 0;
  const first = daysAfter(0);
  expect(daysAfter(50)).toBe(first);
  expect(daysAfter(70)).toBeGreaterThan(first);
});
