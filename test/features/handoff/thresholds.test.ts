import { expect, test } from "bun:test";
import { checkSetting } from "../../../lib/core/settings.ts";
import { crossThresholds, THRESHOLDS } from "../../../lib/features/handoff/thresholds.ts";

function offersAt(thresholds, percents, window = 1_000_000) {
  let offered = [];
  return percents.filter((percent) => {
    const next = crossThresholds(thresholds, offered, { percent, tokens: (percent * window) / 100 });
    offered = next.offered;
    return next.isDue;
  });
}

test.each([
  ["each threshold offers once", [60, 75, 85], [10, 59, 60, 61, 74, 75, 80, 85, 99], [60, 75, 85]],
  ["a jump past several thresholds is one offer", [60, 75, 85], [10, 80, 81, 86], [80, 86]],
  ["a fall of nine points re-arms nothing", [60, 75, 85], [60, 51, 62], [60]],
  ["a fall of ten points re-arms that threshold alone", [60, 75, 85], [76, 65, 66, 77], [76, 77]],
  ["a compaction re-arms all", [60, 75, 85], [90, 3, 61, 75], [90, 61, 75]],
  ["thresholds of the user's own are remembered like the usual ones", [42], [42, 43, 44], [42]],
  ["token counts mix with percentages", [100_000, 60], [9, 10, 11, 60], [10, 60]],
  ["a token count below ten points of the window still re-arms", [50_000], [5, 6, 1, 7], [5, 7]],
  ["no thresholds, no offers", [], [99], []],
])("%s", (_name, thresholds, percents, expected) => {
  expect(offersAt(thresholds, percents)).toEqual(expected);
});

test("while the window is unknown, percentages neither fire nor re-arm", () => {
  expect(crossThresholds([60, 75], [60], { tokens: 900_000 })).toEqual({ isDue: false, offered: [60] });
});

test.each([
  [
    [60, "300K"],
    [60, 300_000],
  ],
  ["50%, 0.5m", [50, 500_000]],
  ["[60, 75]", [60, 75]],
  [70, [70]],
  ["Off", []],
  [[], []],
])("the setting reads %j", (typed, expected) => {
  expect(checkSetting(THRESHOLDS, typed)).toEqual(expected);
});

test.each(["soon", "0", "150", "2000%", "300,000", "-5"])("the setting refuses %j", (typed) => {
  expect(() => checkSetting(THRESHOLDS, typed)).toThrow("handoff.thresholds must be a list");
});
