import { expect, test } from "bun:test";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { readUsage } from "../../../lib/accounts/usage/record.ts";
import { DAY, SECOND } from "../../../lib/core/time.ts";
import { moveAhead } from "../../../lib/features/swap/move-ahead.ts";
import onReading from "../../../lib/features/swap/on-reading.ts";
import { boxWith } from "./account-sandbox.ts";

const WORK = { model: "claude-opus-5-6", source: "replies" } as const;
const FULL = { usage: { week: 98 } };

test.each([
  ["the other is nearly as full", { one: FULL, two: { usage: { week: 95 } } }, ""],
  ["the other is in another pool", { one: FULL, two: { plan: "team" } }, ""],
  ["only another model's limit is near", { one: { usage: { Fable: 99 } }, two: {} }, ""],
  ["the instant swap is off", { one: FULL, two: {} }, "swap.instant = false"],
])("work stays where it is when %s", async (_name, seats, settings) => {
  await using box = await boxWith(seats, { kit: false });
  box.configure(settings);
  expect(await moveAhead(box.ctx, WORK)).toBeUndefined();
  expect(box.switches()).toEqual([]);
});

test("a user who goes back to a nearly full account stays there", async () => {
  await using box = await boxWith({ one: FULL, two: {} });
  expect(await moveAhead(box.ctx, WORK)).toBe("one has used 98% of its weekly limit. Switched to two.");
  await box.succeed(["cswap", "switch", "one"]);
  expect(await moveAhead(box.ctx, WORK)).toBeUndefined();
  expect(box.switches()).toEqual(["auto: one > two", "manual: two > one"]);
});

const weekEnding = (days) => ({ usage: { week: { percent: 10, resetsAt: Date.now() + days * DAY } } });

// Times are in seconds from the switch. The weeks of one and two end in 2 and `twoEnds` days.
test.each([
  ["before a switch", { sent: -9, read: -5, twoEnds: 2, ends: 2 }, [60, 10]],
  ["after a switch", { sent: 1, read: 2, twoEnds: 2, ends: 2 }, [10, 60]],
  ["across a switch, with the old week", { sent: -5, read: 2, twoEnds: 4, ends: 2 }, [60, 10]],
  ["across a switch, with the new week", { sent: -5, read: 2, twoEnds: 4, ends: 4 }, [10, 60]],
  ["across a switch, with weeks that end together", { sent: -5, read: 2, twoEnds: 2, ends: 2 }, [10, 10]],
  ["just after a switch, with a keychain", { sent: 5, read: 6, twoEnds: 4, ends: 2, keychain: true }, [60, 10]],
  ["with a week that is nobody's", { sent: 1, read: 2, twoEnds: 4, ends: 6 }, [10, 10]],
])("a reading from %s goes to the account that served it, or to none", async (_name, row, expected) => {
  await using box = await boxWith({ one: weekEnding(2), two: weekEnding(row.twoEnds) }, { keychain: row.keychain });
  const at = Date.now();
  box.ctx.setNow(at);
  await switchAccount(box.ctx, box.account("two"), { trigger: "manual", reason: "" });
  box.ctx.advance(10 * SECOND);
  const rateLimits = [{ kind: "seven_day", percentUsed: 60, resetsAt: new Date(at + row.ends * DAY).toISOString() }];
  const reading = { rateLimits, sentAfter: at + row.sent * SECOND, readAt: at + row.read * SECOND };
  await onReading(box.ctx, { hook_event_name: "session.measure", session_id: "s", reading });
  const weekOf = (name) => readUsage(box.ctx, box.account(name).id).windows.find(({ kind }) => kind === "weekly");
  expect([weekOf("one")?.percent, weekOf("two")?.percent]).toEqual(expected);
});
