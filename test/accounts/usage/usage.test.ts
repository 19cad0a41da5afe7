import { expect, test } from "bun:test";
import { obstacleOf } from "../../../lib/accounts/routing/choose.ts";
import { weeklyPace } from "../../../lib/accounts/usage/pace.ts";
import { isProbeDue } from "../../../lib/accounts/usage/refresh.ts";
import {
  currentWindows,
  NO_USAGE,
  usageAge,
  withBlock,
  withProbeReading,
  withSessionReading,
  withSuccess,
} from "../../../lib/accounts/usage/usage.ts";
import { parseUsageResponse } from "../../../lib/clients/claude/usage-request.ts";
import { DAY, HOUR, MINUTE } from "../../../lib/core/time.ts";
import { metered, NOW } from "../../support/metered.ts";

const week = (percent: number, resetsAt = NOW + 2 * DAY) => [{ kind: "weekly" as const, percent, resetsAt }];

const reply = (rate_limits: unknown) =>
  JSON.stringify({ type: "control_response", response: { response: { rate_limits } } });

test("an idle session's older figure neither lowers a window nor renews its age", () => {
  const usage = withSessionReading(NO_USAGE, week(58), NOW);
  expect(withSessionReading(usage, week(54), NOW + HOUR)).toBe(usage);
  expect(usageAge(withSessionReading(usage, week(58), NOW + HOUR), NOW + HOUR)).toBe(HOUR);
});

test("only a new window or a probe lowers a figure", () => {
  const usage = withSessionReading(NO_USAGE, week(58), NOW);
  expect(withProbeReading(usage, { limits: week(40) }, NOW + MINUTE).windows[0]?.percent).toBe(40);
  const next = withSessionReading(usage, week(3, NOW + 9 * DAY), NOW + 3 * DAY);
  expect(next.windows[0]?.percent).toBe(3);
  expect(withSessionReading(next, week(58), NOW + 3 * DAY)).toBe(next);
});

test("reset times that differ by a fraction of a second are one window", () => {
  const noon = Date.parse("2027-01-04T12:00:00Z");
  const first = withProbeReading(NO_USAGE, { limits: week(80, noon - 200) }, NOW);
  const probed = withProbeReading(first, { limits: week(81, noon + 400) }, NOW + MINUTE);
  const seen = withSessionReading(probed, week(82, noon), NOW + 2 * MINUTE);
  expect(seen.windows).toMatchObject([{ percent: 82, resetsAt: noon - 200 }]);
});

test("a limit on a model never seen before is kept, and stops that model alone", () => {
  const scoped = { kind: "weekly_scoped", percent: 100, scope: { model: { display_name: "Quill" } } };
  const report = parseUsageResponse(reply({ five_hour: null, seven_day: { utilization: null }, limits: [scoped] }));
  expect(report?.limits).toEqual([{ kind: "model", model: "Quill", percent: 100 }]);
  const one = { ...metered(1), usage: withProbeReading(NO_USAGE, report ?? { limits: [] }, NOW) };
  expect(obstacleOf(one, { now: NOW, model: "claude-quill-2" })?.reason).toBe("Quill at 100%");
  expect(obstacleOf(one, { now: NOW, model: "sonnet" })).toBeUndefined();
});

test("a throttled client's empty or remembered figures are no reading", () => {
  expect(parseUsageResponse(reply(null))).toBeUndefined();
  expect(parseUsageResponse(reply({ five_hour: { utilization: 12 } }))).toBeUndefined();
});

test.each([
  [0, 3],
  [1, 5],
  [2, 10],
  [5, 80],
  [40, 80],
])("after %d failed probes the next waits %d minutes", (failures, minutes) => {
  const one = metered(1);
  one.usage = { ...one.usage, probe: { startedAt: NOW, failures } };
  expect(isProbeDue(one, 0, NOW + minutes * MINUTE - 1)).toBe(false);
  expect(isProbeDue(one, 0, NOW + minutes * MINUTE)).toBe(true);
});

test("a token that lapses during a back-off gets one probe to renew it", () => {
  const { account } = metered(1, { login: { presence: "present", accessExpiresAt: NOW + 20 * MINUTE } });
  const lastTried = (startedAt: number, wasRenewal?: boolean) => ({
    account,
    usage: { ...NO_USAGE, probe: { startedAt, failures: 5, wasRenewal } },
  });
  expect(isProbeDue(lastTried(NOW), 0, NOW + 16 * MINUTE)).toBe(true);
  expect(isProbeDue(lastTried(NOW + 16 * MINUTE, true), 0, NOW + 30 * MINUTE)).toBe(false);
});

test("a refusal outranks the meter until its time", () => {
  const usage = withBlock(withSessionReading(NO_USAGE, week(40), NOW), { kind: "weekly", at: NOW, until: NOW + HOUR });
  expect(currentWindows(usage, NOW)[0]?.percent).toBe(100);
  expect(currentWindows(usage, NOW + HOUR)[0]?.percent).toBe(40);
});

test("being out of credits ends only with a successful request", () => {
  const blocked = withProbeReading(withBlock(NO_USAGE, { kind: "credits", at: NOW }), { limits: week(1) }, NOW + HOUR);
  const need = { now: NOW + 6 * HOUR };
  expect(obstacleOf({ ...metered(1), usage: blocked }, need)).toBeDefined();
  expect(obstacleOf({ ...metered(1), usage: withSuccess(blocked, "opus", need.now) }, need)).toBeUndefined();
});

test("the forecast starts on a week's second day and extends its average rate", () => {
  const after = (days: number, percent: number) =>
    weeklyPace({ kind: "weekly", percent, readAt: NOW, resetsAt: NOW + (7 - days) * DAY });
  expect(after(0.5, 30)).toBeUndefined();
  expect(after(2, 50)).toMatchObject({ runsOutAt: NOW + 2 * DAY, lastsToReset: false, isAhead: true });
  expect(after(2, 20)).toMatchObject({ lastsToReset: true, isAhead: false });
});
