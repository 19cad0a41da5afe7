import { expect, test } from "bun:test";
import { MINUTE } from "../../../lib/core/time.ts";
import { nextStreak } from "../../../lib/features/guards/loop.ts";
import { Sandbox } from "../../support/sandbox.ts";

const failure = (error, input = { command: "make" }) => ({ tool: "Bash", input, error });
const countAfter = (one, other, gap = 0) => nextStreak(nextStreak(undefined, one, 0), other, gap).count;

test.each([
  ["1 failed in 0.31s", "1 failed in 1m 12.5s"],
  ["Ran 3 tests [8.00ms]", "Ran 3 tests [1.02s]"],
  ["at run (src/a.ts:9:5)", "at run (src/a.ts:112:14)"],
  ["a.ts(3,1): error TS2322", "a.ts(40,12): error TS2322"],
  ['File "a.py", line 7', 'File "a.py", line 70'],
  ["2027-01-02T08:00:01.120Z panic at 0x7ffe", "2027-01-03T09:10:11.999Z panic at 0x10a0"],
  ["  9 | oops\n    | ^", "> 10 | oops\n     | ^"],
  ["# duration_ms 41.5", "# duration_ms 7"],
])("%j repeats as %j", (one, other) => {
  expect(countAfter(failure(one), failure(other))).toBe(2);
});

test.each([
  ["3 failed", "2 failed"],
  ["Exit code 1", "Exit code 2"],
  ["error TS2322", "error TS2345"],
  ['{"failed":3}', '{"failed":2}'],
  ["HTTP 404", "HTTP 500"],
])("%j is another failure than %j", (one, other) => {
  expect(countAfter(failure(one), failure(other))).toBe(1);
});

test("a reworded description does not make a call different", () => {
  expect(countAfter(failure("no"), failure("no", { description: "Try again", command: "make" }))).toBe(2);
  expect(countAfter(failure("no"), failure("no", { command: "make all" }))).toBe(1);
});

test("repeats more than half an hour apart do not count", () => {
  expect([30, 31].map((minutes) => countAfter(failure("no"), failure("no"), minutes * MINUTE))).toEqual([2, 1]);
});

test("each real failure counts once, for the agent that had it", async () => {
  await using box = new Sandbox({ env: { SWAP_LOOP_MAX: "4" } });
  box.write(".config/overkit/config.toml", "[guards]\nloop = true\n");
  const fail = (more) => {
    const input = { hook_event_name: "PostToolUseFailure", session_id: "s", tool_name: "Bash", error: "no", ...more };
    return box.succeed(["swap-guard", "hook", "tool-failure"], { stdin: JSON.stringify(input) });
  };
  const early = await Promise.all([{}, {}, {}, { agent_id: "a" }, { is_interrupt: true }].map(fail));
  expect(early.join("")).toBe("");
  expect(await fail({})).toContain("4 times in a row");
});
