import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { chooseAccount, obstacleOf, rankAccounts } from "../../../lib/accounts/routing/choose.ts";
import { joinedPools, poolOf } from "../../../lib/accounts/routing/pools.ts";
import type { Metered } from "../../../lib/accounts/usage/record.ts";
import { withRefusal } from "../../../lib/accounts/usage/usage.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { chooseTarget } from "../../../lib/features/swap/room.ts";
import { metered, NOW } from "../../support/metered.ts";

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 4 });
const percent = maybe(fc.integer({ min: 0, max: 110 }).map((used) => Math.min(100, used)));
const strategy = fc.constantFrom("best", "consume-first", "expiring");
const model = fc.constantFrom("claude-fable-5-2", "claude-opus-5-6");

const seat = fc.record({
  fiveHour: percent,
  week: percent,
  fable: percent,
  weekResetsIn: fc.integer({ min: 1, max: 7 * DAY }),
  fault: fc.constantFrom("disabled", "apiKey", "rejected", "expired", "missing", ...Array(10).fill("none")),
  team: fc.constantFrom(undefined, undefined, "acme", "initech"),
  extra: fc.boolean(),
  blocks: fc.array(
    fc.record({
      kind: fc.constantFrom("five_hour", "weekly", "model"),
      endsIn: maybe(fc.integer({ min: -DAY, max: DAY })),
    }),
    { maxLength: 1 },
  ),
});
const seats = fc.array(seat, { minLength: 1, maxLength: 7 });

function build({ fault, team, extra, blocks, ...figures }, index): Metered {
  const { account, usage } = metered(index + 1, figures);
  return {
    account: {
      ...account,
      kind: fault === "apiKey" ? "apiKey" : "login",
      disabled: fault === "disabled",
      rejected: fault === "rejected" ? "token" : undefined,
      organizationUuid: team ?? account.organizationUuid,
      login: {
        presence: fault === "missing" ? "missing" : "present",
        fingerprint: "token",
        endsAt: fault === "expired" ? NOW - 1 : NOW + 20 * DAY,
        subscription: team ? "team" : "max",
      },
    },
    usage: {
      ...usage,
      extra: { enabled: extra, currency: "USD" },
      blocks: blocks.map(({ kind, endsIn }) => ({
        kind,
        model: kind === "model" ? "Fable" : undefined,
        at: NOW - DAY,
        until: endsIn === undefined ? undefined : NOW + endsIn,
      })),
    },
  };
}

// The rule once more, from the seat's own description and with none of overkit's code.
function mayServe(seat, model, pool, ceiling) {
  const { fault, team, blocks, fiveHour = 0, week = 0, fable = 0 } = seat;
  const usesFable = model.includes("fable");
  const isBlocked = blocks.some(({ kind, endsIn = 1 }) => endsIn > 0 && (kind !== "model" || usesFable));
  const isFull = fiveHour >= ceiling || week >= 100 || (usesFable && fable >= 100);
  return fault === "none" && (team ?? "personal") === pool && !isBlocked && !isFull;
}

test("routing offers exactly the accounts that pass the filter, whatever the strategy", async () => {
  const pool = fc.constantFrom("personal", "acme");
  await fc.assert(
    fc.property(seats, strategy, model, pool, fc.constantFrom(80, 100), (seats, strategy, model, pool, ceiling) => {
      const need = { now: NOW, model, pools: [pool], ceilings: { five_hour: ceiling } };
      const fit = seats.flatMap((one, index) => (mayServe(one, model, pool, ceiling) ? [index + 1] : []));
      const ranked = rankAccounts(seats.map(build), strategy, need).map(({ account }) => account.number);
      expect(ranked.toSorted()).toEqual(fit);
      expect(chooseAccount(seats.map(build), strategy, need).account?.number).toBe(ranked[0]);
      expect(fit.includes(chooseTarget(seats.map(build), need).account?.number ?? 0)).toBe(fit.length > 0);
    }),
    { numRuns: 1000 },
  );
});

test("the choice and the time of the next room do not depend on the list's order", async () => {
  await fc.assert(
    fc.property(seats, strategy, model, (seats, strategy, model) => {
      const candidates = seats.map(build);
      const choice = chooseAccount(candidates, strategy, { now: NOW, model });
      expect(chooseAccount(candidates.toReversed(), strategy, { now: NOW, model }).account).toBe(choice.account);
      if (choice.account || !choice.freesFirst) return;
      const { freesAt } = choice.freesFirst;
      expect(chooseAccount(candidates, strategy, { now: freesAt - 1, model }).account).toBeUndefined();
      expect(chooseAccount(candidates, strategy, { now: freesAt, model }).account).toBeDefined();
    }),
    { numRuns: 1000 },
  );
});

test("however the refusals fall, work never returns to an account that refused it, nor leaves its pool", async () => {
  const refusal = fc.record({
    kind: fc.constantFrom("five_hour", "weekly", "model", "credits", "other"),
    resetsAt: fc.constantFrom(undefined, NOW - HOUR, NOW, NOW + HOUR),
  });
  await fc.assert(
    fc.property(seats, fc.array(refusal, { minLength: 7, maxLength: 7 }), (seats, refusals) => {
      const candidates = seats.map(build);
      const visited: number[] = [];
      for (let live = candidates[0], now = NOW; live; now += 200) {
        expect(visited).not.toContain(live.account.number);
        visited.push(live.account.number);
        const { kind, resetsAt } = refusals[visited.length - 1] ?? { kind: "other" };
        live.usage = withRefusal(live.usage, { kind, resetsAt, model: kind === "model" ? "Fable" : undefined }, now);
        const { account } = chooseTarget(candidates, { now, model: "fable", pools: [poolOf(live.account)] });
        live = candidates.find((one) => one.account === account);
      }
      expect(new Set(visited.map((number) => seats[number - 1]?.team)).size).toBe(1);
    }),
    { numRuns: 1000 },
  );
});

test("sessions on two models settle on an account that suits both instead of trading two", () => {
  const [noFable, noOpus, both] = [metered(1, { week: 5 }), metered(2, { week: 5 }), metered(3, { week: 80 })];
  noFable.usage = withRefusal(noFable.usage, { kind: "model", model: "Fable" }, NOW);
  noOpus.usage = withRefusal(noOpus.usage, { kind: "model", model: "Opus" }, NOW);
  const need = { now: NOW, model: "opus" };
  expect(chooseTarget([noFable, noOpus, both], need).account).toBe(both.account);
  expect(chooseTarget([noFable, noOpus], need).account).toBe(noFable.account);
});

test("a week that resets sooner does not win over a nearly full 5-hour window", () => {
  const nearlyFull = metered(1, { fiveHour: 97, week: 10, weekResetsIn: DAY });
  const roomy = metered(2, { fiveHour: 20, week: 10, weekResetsIn: 5 * DAY });
  for (const strategy of ["best", "consume-first", "expiring"] as const) {
    const need = { now: NOW, ceilings: { five_hour: 90 } };
    expect(chooseAccount([nearlyFull, roomy], strategy, need).account).toBe(roomy.account);
  }
  expect(chooseTarget([nearlyFull, roomy], { now: NOW }).account).toBe(roomy.account);
});

test("routing skips a refused account until the refusal ends", () => {
  const { account, usage } = metered(1, { fiveHour: 40 });
  const after = (refusal, ms) => obstacleOf({ account, usage: withRefusal(usage, refusal, NOW) }, { now: NOW + ms });
  const cap = { kind: "five_hour", resetsAt: NOW + 2 * HOUR };
  expect(after(cap, 2 * HOUR - 1)?.freesAt).toBe(cap.resetsAt);
  expect(after(cap, 2 * HOUR)).toBeUndefined();
  expect(after({ kind: "five_hour", resetsAt: NOW - 800 }, 5000)).toBeUndefined();
  expect(after({ kind: "five_hour", resetsAt: NOW - 60_000 }, 60_000)).toBeDefined();
  expect(after({ kind: "credits" }, 6 * HOUR)).toMatchObject({ freesAt: undefined });
});

test("pools are joined only as the setting says", () => {
  const team = (number, alias) =>
    metered(number, { alias, login: { presence: "present", subscription: "team" } }).account;
  const accounts = [metered(1, { alias: "home" }).account, team(2, "work"), team(3, "client")];
  const pools = (joins, index) => joinedPools(joins, accounts, accounts[index] as never).toSorted();
  expect(pools("Work + home", 0)).toEqual(["org-2", "personal"]);
  expect(pools("work+home", 2)).toEqual(["org-3"]);
  expect(pools("work+home, work+client", 0)).toEqual(["org-2", "personal"]);
  expect(pools("all", 2)).toEqual(["org-2", "org-3", "personal"]);
  expect(pools("work+nobody+home", 0)).toEqual(["org-2", "personal"]);
});
