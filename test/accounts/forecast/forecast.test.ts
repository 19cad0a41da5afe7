import { expect, test } from "bun:test";
import { allowancesFor, hasSpare } from "../../../lib/accounts/forecast/forecast.ts";
import { learnHabits } from "../../../lib/accounts/forecast/habits.ts";
import { type Reading, risesOf } from "../../../lib/accounts/usage/readings.ts";
import type { Metered } from "../../../lib/accounts/usage/record.ts";
import { sum } from "../../../lib/core/sum.ts";
import { DAY, HOUR, WEEK } from "../../../lib/core/time.ts";
import { measureSizes } from "../../../lib/features/spend/calibrate.ts";
import { placeRun } from "../../../lib/services/runner/placement.ts";
import { MONDAY, outlooksOf, seat } from "./helpers.ts";

const EVERY_HOUR = Array.from({ length: 168 }, (_, hour) => MONDAY + hour * HOUR);
const allowances = (now: number, ...supplies: Metered[][]) =>
  outlooksOf(now, supplies).flatMap((one) => one.allowances);
const withSpare = (now: number, ...pool: Metered[]) =>
  allowances(now, pool).flatMap((one) => (hasSpare(one) ? one.account.id : []));

/** Four weeks up to MONDAY, with a point in each of ten hours of every weekday, and a job's point each night. */
function pastWeeks(firstHour: number): Reading[] {
  const readings: Reading[] = [];
  for (let start = MONDAY - 4 * WEEK; start < MONDAY; start += WEEK) {
    let percent = 0;
    readings.push({ at: start, percent, resetsAt: start + WEEK });
    for (let hour = 0; hour < 120; hour++) {
      const isUnattended = hour % 24 === 2;
      if (!isUnattended && (hour % 24 < firstHour || hour % 24 >= firstHour + 10)) continue;
      readings.push({ at: start + (hour + 0.5) * HOUR, percent: ++percent, resetsAt: start + WEEK, isUnattended });
    }
  }
  return readings;
}

test("with no history, at any hour, what is about to expire is spare and what the week needs is not", () => {
  for (const now of EVERY_HOUR) {
    const later = seat("later", now, { week: 60, hours: 150, fiveHour: 0 });
    expect(withSpare(now, later, seat("soon", now, { week: 82, hours: 4, fiveHour: 0 }))).toEqual(["soon"]);
    expect(withSpare(now, seat("busy", now, { week: 60, hours: 120 }))).toEqual([]);
    expect(withSpare(now, seat("quiet", now, { week: 25, hours: 30 }))).toEqual(["quiet"]);
  }
});

test.each([9, 14])("it learns a day that starts at %d:00 and its amount, without the night jobs", (start) => {
  const { perWeek, shares } = learnHabits([{ size: 10, readings: pastWeeks(start) }], MONDAY);
  expect(perWeek).toBeCloseTo(5, 0);
  expect(sum(shares.filter((_, hour) => hour < 120 && hour % 24 >= start && hour % 24 < start + 10))).toBeGreaterThan(
    0.95,
  );
});

test("a steady history frees quota that a new user's reserve keeps", () => {
  const pool = [seat("one", MONDAY, { week: 40, hours: 72 })];
  const spare = (readings: Reading[]) => outlooksOf(MONDAY, [pool], readings)[0]?.allowances[0]?.spare ?? Number.NaN;
  expect(spare([])).toBe(0);
  expect(spare(pastWeeks(9))).toBeGreaterThan(1);
});

test("a pool is one supply: another account's room frees the quota that expires first", () => {
  const [soon, later] = [seat("soon", MONDAY, { week: 80, hours: 16 }), seat("later", MONDAY, { week: 0, hours: 60 })];
  expect(allowances(MONDAY, [soon], [later])[0]?.spare).toBe(0);
  expect(allowances(MONDAY, [soon, later])[0]?.spare).toBeGreaterThan(10);
});

test("a model's limit has its own reserve, which binds only that model", () => {
  const one = seat("one", MONDAY, { week: 20, hours: 60, fable: 85 });
  const isFree = (model: string) => allowancesFor(outlooksOf(MONDAY, [[one]]), one.account, model).every(hasSpare);
  expect([isFree("sonnet"), isFree("claude-fable-5")]).toEqual([true, false]);
});

test("a Codex account's reserve is no less than the user's", () => {
  const fields = { client: "codex", reservedPercent: 70 } as const;
  expect(allowances(MONDAY, [seat("one", MONDAY, { week: 10, hours: 2, fields })])).toMatchObject([{ spare: 20 }]);
});

test("a week that is going too fast has a likely stop before its reset", () => {
  const [{ stop } = {}] = outlooksOf(MONDAY, [[seat("one", MONDAY, { week: 85, hours: 96 })]]);
  expect(stop?.chance).toBeGreaterThan(0.8);
  expect(stop?.at).toBeWithin(MONDAY, MONDAY + 2 * DAY);
});

test("each point of each window counts once", () => {
  const percents = [10, 12, 11, 12].map((percent, at) => ({ at, percent, resetsAt: 10 }));
  const rises = risesOf([...percents, { at: 11, percent: 30, resetsAt: 10 + WEEK }]);
  expect(rises.map(({ points }) => points)).toEqual([10, 2, 30]);
});

test("the ledger shows that one plan is three times the other, whatever was used elsewhere", () => {
  const evidence = [1, 3].map((weight) => ({
    account: seat(`x${weight}`, MONDAY, { week: 0, hours: 1 }).account,
    weekly: EVERY_HOUR.slice(0, 30 + 10 * weight).map((at) => ({ from: at, at: at + 1, points: 1 })),
    fiveHour: EVERY_HOUR.slice(0, 30).map((at) => ({ from: at, at: at + 1, points: 4 })),
    work: EVERY_HOUR.slice(0, 30).map((at) => ({ at, weight })),
  }));
  expect(measureSizes(evidence)).toEqual({
    x1: { week: 5, fiveHourShare: 0.25 },
    x3: { week: 15, fiveHourShare: 0.25 },
  });
});

test("a subagent draws on the forecast's reserve only when nothing is spare", () => {
  const pool = [seat("soon", MONDAY, { week: 10, hours: 20 }), seat("later", MONDAY, { week: 10, hours: 100 })];
  const place = (withoutSpare: string[], accounts = pool) =>
    placeRun(accounts, { now: MONDAY, isUnattended: true, withoutSpare });
  expect(place(["soon"])).toMatchObject({ account: { id: "later" }, reason: expect.not.stringContaining("reserve") });
  expect(place(["soon", "later"])).toMatchObject({
    account: { id: "soon" },
    reason: expect.stringContaining("reserve"),
  });
  expect(
    place([], [seat("kept", MONDAY, { week: 0, hours: 9, fields: { reservedPercent: 100 } })]).account,
  ).toBeUndefined();
});
