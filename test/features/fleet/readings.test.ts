import { expect, test } from "bun:test";
import { NO_USAGE, type Usage } from "../../../lib/accounts/usage/usage.ts";
import { DAY, HOUR, MINUTE } from "../../../lib/core/time.ts";
import { type SharedReading, withSharedReading } from "../../../lib/services/remote/readings.ts";

const NOW = Date.UTC(2027, 0, 2, 12);

const window = (percent: number, minutesAgo: number) =>
  ({ kind: "five_hour", percent, resetsAt: NOW + HOUR, readAt: NOW - minutesAgo * MINUTE }) as const;
const probed = (percent: number, minutesAgo: number): Usage => {
  const at = NOW - minutesAgo * MINUTE;
  return { windows: [window(percent, minutesAgo)], blocks: [], probe: { startedAt: at, failures: 0, succeededAt: at } };
};
const seen = (percent: number, minutesAgo: number): Usage => ({ ...NO_USAGE, windows: [window(percent, minutesAgo)] });
const shared = ({ windows, blocks, probe }: Usage): SharedReading => ({
  accountId: "a",
  windows,
  blocks,
  probedAt: probe?.succeededAt,
});

test.each([
  ["a newer probe lowers a figure", seen(58, 30), probed(20, 5), 20],
  ["an older figure does not undo a probe", probed(20, 5), seen(58, 30), 20],
  ["an old probe does not undo a newer figure", seen(58, 1), probed(20, 60), 58],
  ["an idle session does not lower a figure", seen(58, 10), seen(54, 1), 58],
  ["a busy session raises a figure", probed(20, 10), seen(35, 1), 35],
  ["a clock that is far ahead is not believed", probed(20, 5), probed(90, -DAY / MINUTE), 20],
])("%s", (_name, own, theirs, percent) => {
  const merged = withSharedReading(own, shared(theirs), NOW);
  expect(merged.windows).toMatchObject([{ percent }]);
  expect(withSharedReading(merged, shared(theirs), NOW)).toBe(merged);
  expect(withSharedReading(merged, shared(merged), NOW)).toBe(merged);
});

test("a shared probe is merged without resetting the local back-off", () => {
  const own = { ...NO_USAGE, probe: { startedAt: NOW - MINUTE, failures: 3 } };
  const merged = withSharedReading(own, shared(probed(20, 5)), NOW);
  expect(merged.windows).toEqual([window(20, 5)]);
  expect(merged.probe).toEqual({ ...own.probe, succeededAt: NOW - 5 * MINUTE });
});
