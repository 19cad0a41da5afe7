import { expect, test } from "bun:test";
import { planName, planOf } from "../../../lib/accounts/logins/plans.ts";
import { chooseAccount, obstacleOf, rankAccounts } from "../../../lib/accounts/routing/choose.ts";
import { poolOf } from "../../../lib/accounts/routing/pools.ts";
import { hasFiveHourLimit } from "../../../lib/accounts/usage/quota.ts";
import { nextAccount } from "../../../lib/app/commands/cswap/switch.ts";
import { bestAccount } from "../../../lib/features/projects/decide.ts";
import { placeRun } from "../../../lib/services/runner/placement.ts";
import { metered, NOW } from "../../support/metered.ts";

const LOGINS = {
  pro: ["pro", "default_claude_ai"],
  max: ["max", "default_claude_max_5x"],
  ultra: ["max", "default_claude_max_20x"],
  renamedUltra: ["ultra", "default_claude_max_20x"],
  team: ["team", "default_claude_ai"],
  teamPremium: ["team", "default_claude_max_5x"],
  enterprise: ["enterprise", "default_claude_max_20x"],
};

function on(plan, figures = {}, number = 1) {
  const [subscription, tier] = LOGINS[plan];
  return metered(number, { alias: plan, login: { presence: "present", subscription, tier }, ...figures });
}

const names = (ranked) => ranked.map(({ account }) => account.alias);

test.each([
  ["pro", "Pro", 1, false],
  ["max", "Max", 5, true],
  ["ultra", "Ultra", 10, true],
  ["renamedUltra", "Ultra", 10, true],
  ["team", "Team", 1.25, false],
  ["teamPremium", "Team Premium", 6.25, true],
  ["enterprise", "Enterprise", 5, true],
])("a %s login is on the plan %s", (plan, name, week, includesFable) => {
  const { account } = on(plan);
  expect(planName(account)).toBe(name);
  expect(planOf(account)).toMatchObject({ week, includesFable });
  expect(poolOf(account) === "personal").toBe(!/team|enterprise/.test(plan));
});

test.each([
  ["70% of a Max beats 95% of a Pro", "max", { fiveHour: 30, week: 30 }, "pro", { fiveHour: 5, week: 5 }],
  ["a fresh Pro beats the last 5% of a Max window", "pro", { fiveHour: 0, week: 0 }, "max", { fiveHour: 95, week: 0 }],
  ["a fifth of an Ultra week beats a fresh Max", "ultra", { week: 80 }, "max", { fiveHour: 0, week: 0 }],
  ["a fresh Max beats the end of an Ultra week", "max", { fiveHour: 0, week: 0 }, "ultra", { week: 99 }],
  ["a fresh Max beats an Ultra at its 5-hour limit", "max", { fiveHour: 0 }, "ultra", { fiveHour: 90, week: 20 }],
  ["an unread window is no larger than its plan's", "max", { fiveHour: 50, week: 50 }, "pro", { week: 0 }],
  ["with no figures, the larger plan comes first", "max", {}, "pro", {}],
])("%s", (_, winner, winnersUse, loser, losersUse) => {
  const accounts = [on(loser, losersUse, 1), on(winner, winnersUse, 2)];
  expect(names(rankAccounts(accounts, "best", { now: NOW }))).toEqual([winner, loser]);
});

test("every strategy, and the placing of headless runs, prefers the larger amount at the same percentage", () => {
  const accounts = ["pro", "max"].map((plan, index) => on(plan, { fiveHour: 30, week: 30 }, index + 1));
  for (const strategy of ["best", "consume-first", "expiring"] as const) {
    expect(nextAccount(accounts, "id-1", strategy, { now: NOW }).target?.alias).toBe("max");
  }
  expect(placeRun(accounts, { now: NOW }, ["id-2", "id-2"]).account?.alias).toBe("max");
  expect(placeRun(accounts, { now: NOW }, Array(5).fill("id-2")).account?.alias).toBe("pro");
});

test("a project that wants the most room takes the last of an Ultra week over a fresh Pro", () => {
  const accounts = [on("pro", { fiveHour: 0, week: 0 }), on("ultra", { week: 92 }, 2)];
  const choice = bestAccount({ accounts, pools: ["personal"], now: NOW }, { strategy: "best", switchAt: 100 });
  expect(choice).toMatchObject({ account: { alias: "ultra" }, reason: "most room (8% of Ultra left)" });
});

test("Fable's half of a week limits only Fable work", () => {
  const accounts = [on("ultra", { week: 46, fable: 92 }), on("max", { fiveHour: 0, week: 0, fable: 0 }, 2)];
  const choose = (model) => chooseAccount(accounts, "best", { now: NOW, model }).account?.alias;
  expect(["opus", "fable"].map(choose)).toEqual(["ultra", "max"]);
});

test.each(["pro", "team"])("%s gets no Fable work, unless it has a Fable meter", (plan) => {
  const obstacle = (model, figures = {}) => obstacleOf(on(plan, { week: 0, ...figures }), { now: NOW, model });
  for (const model of ["fable", "claude-fable-5-2[1m]", "opus,Fable"]) {
    expect(obstacle(model)).toEqual({ account: expect.anything(), reason: "Fable is not in its plan" });
  }
  for (const model of ["opus", "all", undefined]) expect(obstacle(model)).toBeUndefined();
  expect(obstacle("fable", { fable: 10 })).toBeUndefined();
});

test("usage credits pay for Fable only as a last resort that the user has allowed", () => {
  const accounts = [on("pro", { week: 0 }), on("max", { fiveHour: 99, week: 99 }, 2)];
  accounts[0].usage.extra = { enabled: true, currency: "USD" };
  const need = { now: NOW, model: "fable" };
  expect(names(rankAccounts(accounts, "best", need))).toEqual(["max"]);
  expect(names(rankAccounts(accounts, "best", { ...need, allowExtraUsage: true }))).toEqual(["max", "pro"]);
});

test("the server's word on a 5-hour limit outranks the plan's", () => {
  const probed = on("max", { week: 5 });
  probed.usage.probe = { startedAt: NOW, failures: 0, succeededAt: NOW };
  expect([on("ultra"), on("ultra", { week: 5 }), probed].map(hasFiveHourLimit)).toEqual([false, false, false]);
  expect([on("ultra", { fiveHour: 5 }), on("max", { week: 5 })].map(hasFiveHourLimit)).toEqual([true, true]);
});
