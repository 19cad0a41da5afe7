import { expect, test } from "bun:test";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { addReading, risesOf } from "../../../lib/accounts/usage/readings.ts";
import { DAY, HOUR, MINUTE, WEEK } from "../../../lib/core/time.ts";
import { learnRate, splitRises } from "../../../lib/features/spend/shares.ts";
import { registerNext } from "../../app/commands/cswap/setup.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { spend } from "./spend.ts";

/** A week of six sessions that overlap, with use from elsewhere between and during them. */
function simulate(seed, { readEvery, lag }) {
  let draws = 0;
  const random = () => Bun.hash.xxHash32(String(draws++), seed) / 2 ** 32;
  const events = [];
  for (let session = 0; session < 6; session++) {
    const size = 0.02 + 0.04 * random();
    for (let call = 0, at = (session >> 1) * DAY + random() * HOUR; call < 250; call++) {
      at += 2 * MINUTE * random();
      const points = 2 * size * random();
      // The weights are only roughly right.
      events.push({ at, session, points, weight: 7 * points * (0.8 + 0.4 * random()) });
    }
  }
  for (const start of [14 * HOUR, DAY + 2 * HOUR]) {
    for (let step = 0; step < 20; step++) events.push({ at: start + step * MINUTE, session: "elsewhere", points: 0.4 });
  }
  events.sort((one, other) => one.at - other.at);
  const [truth, readings] = [{}, [{ at: 0, percent: 0, resetsAt: WEEK }]];
  let level = 0;
  for (const [index, { at, session, points }] of events.entries()) {
    truth[session] = (truth[session] ?? 0) + points;
    level += points;
    const isLast = (events[index + 1]?.at ?? Infinity) > at + HOUR;
    if (isLast || at + lag >= readings.at(-1).at + readEvery)
      readings.push({ at: at + lag, percent: Math.floor(level), resetsAt: WEEK });
  }
  return { truth, rises: risesOf(readings), calls: events.filter((event) => event.weight) };
}

test.each([
  ["after each reply", { readEvery: 0, lag: 1000 }],
  ["as each reply starts", { readEvery: 0, lag: -20_000 }],
  ["once an hour", { readEvery: HOUR, lag: 0 }],
])("with a meter read %s, each session's share is within 10%% of the truth", (_, reading) => {
  for (let seed = 1; seed <= 20; seed++) {
    const { truth, rises, calls } = simulate(seed, reading);
    const { points, elsewhere } = splitRises(rises, calls, learnRate(rises, calls));
    const found = { elsewhere };
    for (const [{ session }, part] of points) found[session] = (found[session] ?? 0) + part;
    for (const [name, share] of Object.entries(truth)) {
      expect(Math.abs(found[name] / share - 1), `${name}, seed ${seed}`).toBeLessThan(name === "elsewhere" ? 0.2 : 0.1);
    }
  }
});

test("the report on plans follows from the history of the meters", async () => {
  await using box = new Sandbox();
  await registerNext(box, "busy", { plan: "ultra", usage: { week: 0 } });
  await registerNext(box, "quiet", { plan: "ultra", usage: { week: 0 } });
  await registerNext(box, "employer", { plan: "team", organization: "Acme", usage: { week: 0 } });
  const ctx = contextIn(box);
  const [busy, quiet] = readRoster(ctx).accounts;
  const resetsAt = Math.floor(Date.now() / HOUR) * HOUR - 2 * DAY;
  const rise = ({ id }, start, points, more = {}) => {
    for (let step = 0; step <= points.to - points.from; step++) {
      addReading(
        ctx,
        id,
        { kind: "weekly" },
        { at: start + step * HOUR, percent: points.from + step, resetsAt, ...more },
      );
    }
  };
  rise(busy, resetsAt - 150 * HOUR, { from: 0, to: 100 });
  rise(quiet, resetsAt - 50 * HOUR, { from: 0, to: 25 });
  rise(quiet, resetsAt - 20 * HOUR, { from: 26, to: 40 }, { isUnattended: true });
  const { plans } = await spend(box, ["--plans"]);
  const none = { blockedHours: 0, blockedPercent: 0 };
  expect(plans[0]).toMatchObject({ account: "busy", priceUsd: 186.67, expiredPercents: [0], blockedHours: 50 });
  expect(plans[1]).toMatchObject({
    expiredPercents: [60],
    blockedHours: 0,
    replays: { asItIs: none, withAnother: none },
  });
  expect(plans[1].replays.without.blockedPercent).toBeCloseTo(20);
  expect(plans[1].replays.without.blockedHours).toBeWithin(24.5, 25.6);
  expect(await box.succeed(["swap-guard", "spend", "--plans"], { env: { COLUMNS: "50" } })).toMatch(/Blocked +50 h\n/);
  expect(await box.succeed(["swap-guard", "swap", "spend", "plans"])).toMatch(
    /quiet \(Ultra\) +no stops +25 h, 20% +no stops/,
  );
});

test("one more plan would have served the work that a limit stopped", async () => {
  await using box = new Sandbox();
  await registerNext(box, "only", { plan: "ultra", usage: { week: 0 } });
  const ctx = contextIn(box);
  const resetsAt = Math.floor(Date.now() / HOUR) * HOUR - DAY;
  for (let percent = 0; percent <= 100; percent++) {
    const at = resetsAt - (150 - percent) * HOUR;
    addReading(ctx, readRoster(ctx).accounts[0].id, { kind: "weekly" }, { at, percent, resetsAt });
  }
  const [{ replays }] = (await spend(box, ["--plans"])).plans;
  expect(replays).toMatchObject({
    asItIs: { blockedHours: 3 },
    without: { blockedPercent: expect.closeTo(100) },
    withAnother: { blockedHours: 0 },
  });
});
