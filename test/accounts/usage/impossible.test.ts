import { expect, test } from "bun:test";
import { readUsage, updateUsage } from "../../../lib/accounts/usage/record.ts";
import { NO_USAGE, withProbeReading, withSessionReading } from "../../../lib/accounts/usage/usage.ts";
import { parseStatuslineInput } from "../../../lib/clients/claude/statusline-input.ts";
import { boxWith } from "../../features/swap/account-sandbox.ts";

const UNIX_TIME = 1_798_880_404;
const reading = (percent) => [{ kind: "five_hour" as const, percent, resetsAt: 9_000_000 }];

test.each([UNIX_TIME, 250, -1, Number.NaN])("a percentage of %p leaves the last figure standing", (percent) => {
  const known = withSessionReading(NO_USAGE, reading(15), 1000);
  expect(withSessionReading(known, reading(percent), 2000)).toBe(known);
  expect(withProbeReading(known, { limits: reading(percent) }, 2000).windows).toEqual(known.windows);
  const payload = { rate_limits: { five_hour: { used_percentage: percent }, seven_day: { used_percentage: 103 } } };
  expect(parseStatuslineInput(JSON.stringify(payload)).limits).toEqual([{ kind: "weekly", percent: 103 }]);
});

test("an impossible percentage that 0.1.0 stored is ignored", async () => {
  await using box = await boxWith({ alice: {} }, { kit: false });
  const { id } = box.account("alice");
  updateUsage(box.ctx, id, () => ({ windows: [{ kind: "weekly", percent: UNIX_TIME, readAt: 1 }], blocks: [] }));
  expect(readUsage(box.ctx, id).windows).toEqual([]);
});
