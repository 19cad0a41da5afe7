import { expect, test } from "bun:test";
import type { Window } from "../../../lib/accounts/usage/usage.ts";
import { HOUR } from "../../../lib/core/time.ts";
import { type Told, usageNews } from "../../../lib/features/swap/usage-note.ts";
import { NOW } from "../../support/metered.ts";

type Reading = Partial<Window> & { account?: string };

/** What a session hears after each reading: the percentage that crossed a mark, "clear", or "". */
function heard(kind: Window["kind"], readings: (number | Reading)[]) {
  let told: Told | undefined;
  return readings.map((reading) => {
    const { account = "a", ...window } = typeof reading === "number" ? ({ percent: reading } as Reading) : reading;
    const windows =
      window.percent === undefined ? [] : [{ kind, percent: 0, resetsAt: NOW + HOUR, readAt: NOW, ...window }];
    const news = usageNews(account, windows, told);
    told = news.told;
    return news.hasCleared ? "clear" : news.crossed.map(({ percent }) => percent).join();
  });
}

test.each([
  ["model", ["75", "90", "100"]],
  ["weekly", ["85", "95", "100"]],
  ["five_hour", ["90", "100"]],
] as const)("a filling %s limit is mentioned once at each mark", (kind, marks) => {
  const climb = Array.from({ length: 202 }, (_, step) => Math.floor(step / 2));
  expect(heard(kind, climb).filter(Boolean)).toEqual([...marks]);
});

test("a jump over several marks gives one line", () => {
  expect(heard("model", [10, 93, 94])).toEqual(["", "93", ""]);
});

test("a mark is repeated only in a new window, not when the reset time drifts", () => {
  const noon = Date.parse("2027-01-02T12:00:00Z");
  const readings = [noon - 200, noon + 400, noon + 5 * HOUR].map((resetsAt) => ({ percent: 91, resetsAt }));
  expect(heard("five_hour", readings)).toEqual(["91", "", "91"]);
});

test("a figure that wobbles around a mark says nothing more", () => {
  expect(heard("weekly", [86, 84, 86, 95, 94, 95])).toEqual(["86", "", "", "95", "", ""]);
});

test("relief is mentioned once, after a reset or a move to an account with room", () => {
  expect(heard("five_hour", [95, { percent: 0, resetsAt: undefined }, 3])).toEqual(["95", "clear", ""]);
  const other = { account: "b", percent: 20 };
  expect(heard("five_hour", [95, other, other, 95])).toEqual(["95", "clear", "", "95"]);
});

test("an account with no figures is not said to be clear", () => {
  expect(heard("weekly", [90, { account: "b" }, { account: "b", percent: 91 }])).toEqual(["90", "", "91"]);
});
