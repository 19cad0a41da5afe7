import { expect, test } from "bun:test";
import type { Account } from "../../../lib/accounts/logins/account.ts";
import type { Metered } from "../../../lib/accounts/usage/record.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import type { NightConfig } from "../../../lib/features/overnight/config.ts";
import type { NightJob } from "../../../lib/features/overnight/job.ts";
import { type PlanInput, planJobs } from "../../../lib/features/overnight/plan.ts";
import { changesAfterRun } from "../../../lib/features/overnight/work.ts";
import type { JobOutcome } from "../../../lib/services/runner/job.ts";
import { job } from "./helpers.ts";

const now = new Date(2027, 0, 10, 2).getTime();
const config = { start: 60, end: 420, startMax: 20, stopAt: 60, weeklyMax: 80, model: "sonnet" } as NightConfig;

function seat(id: string, { fiveHour = 0, week = 0, fable = 0, days = 3, plan = "max" } = {}): Metered {
  const login = { presence: "present", subscription: plan };
  const account = { id, alias: id, number: 1, kind: "login", organizationUuid: id, login } as Account;
  const weekly = { resetsAt: now + days * DAY, readAt: now };
  const windows = [
    { kind: "five_hour" as const, percent: fiveHour, resetsAt: now + HOUR, readAt: now },
    { kind: "weekly" as const, percent: week, ...weekly },
    { kind: "model" as const, model: "Fable", percent: fable, ...weekly },
  ];
  return { account, usage: { windows, blocks: [] } };
}

function plan(jobs: NightJob[], accounts: Metered[], input: Partial<PlanInput> = {}) {
  const placements = planJobs(jobs, {
    now,
    config,
    accounts,
    outlooks: [],
    poolsOf: ({ pool = "personal" }) => [pool],
    ...input,
  });
  return placements.map(({ account, reason }) => account?.id ?? reason);
}

test("each job goes to the free account whose week is most likely to expire", () => {
  const accounts = [seat("later", { days: 6 }), seat("soon", { days: 1 })];
  expect(plan([job("a"), job("b"), job("c")], accounts)).toEqual(["soon", "later", "next, once an account is free"]);
  expect(plan([job("a")], accounts, { busy: ["soon"] })).toEqual(["later"]);
});

test("a job stays in its pool, also when forced, unless it names an account", () => {
  const accounts = [seat("own"), seat("work", { plan: "team", fiveHour: 100 })];
  expect(plan([job("a", { pool: "work" })], accounts, { isForced: true })).toEqual([
    "own: in another pool; work: 5h at 100%",
  ]);
  expect(plan([job("a", { pool: "work", accountId: "own" })], accounts)).toEqual(["own"]);
  expect(plan([job("a", { accountId: "gone" })], accounts)).toEqual(["its account has been removed"]);
});

test.each([
  [{ fiveHour: 20 }, {}, "one"],
  [{ fiveHour: 21 }, {}, "one: 5h at 21%"],
  [{ fiveHour: 59 }, { underWay: ["one"] }, "one"],
  [{ fiveHour: 60 }, { underWay: ["one"] }, "one: 5h at 60%"],
  [{ week: 80 }, {}, "one"],
  [{ week: 81 }, { underWay: ["one"] }, "one: week at 81%"],
  [{ fiveHour: 99, week: 99 }, { isForced: true }, "one"],
])("the thresholds for %j with %j give %s", (usage, input, expected) => {
  expect(plan([job("a")], [seat("one", usage)], input)).toEqual([expected]);
});

test("a model's limit blocks only that model's jobs", () => {
  expect(plan([job("a", { model: "fable" }), job("b")], [seat("one", { fable: 100 })])).toEqual([
    "one: Fable at 100%",
    "one",
  ]);
});

test("a job waits for its day, its pause, its parent and its conversation", () => {
  const jobs = [
    job("a", { after: "2027-01-11" }),
    job("b", { pausedUntil: now + HOUR }),
    job("c", { parent: "a" }),
    job("d", { after: "2027-01-10" }),
    job("e", { sessionId: "d" }),
  ];
  const follows = "follows a job that has not finished";
  expect(plan(jobs, [seat("one"), seat("two")])).toEqual([
    "not before 2027-01-11",
    "next try at 03:00",
    follows,
    "one",
    follows,
  ]);
});

const after = (outcome: JobOutcome, fields: Partial<NightJob> = {}, answer = "") =>
  changesAfterRun(job("a", fields), { outcome, answer, problem: "Why.", accountId: "two" }, { now, maxAttempts: 2 });

test.each(["capped", "logged-out", "stopped", "hung", "blocked"] as const)("a %s run costs no attempt", (outcome) => {
  expect({ attempts: 1, ...after(outcome, { attempts: 1 }) }).toMatchObject({
    status: "queued",
    attempts: 1,
    isNews: true,
  });
  expect(after(outcome, { problem: "Why." }).isNews).toBe(false);
});

test.each(["crashed", "timed-out", "done"] as const)("a run that is %s with no answer uses an attempt", (outcome) => {
  expect(after(outcome)).toMatchObject({ status: "queued", attempts: 1 });
  expect(after(outcome, { attempts: 1 })).toMatchObject({ conclusion: { status: "failed" }, attempts: 2 });
});

test("a conversation that may not change account waits for the one that began it", () => {
  expect(after("refused", { servedBy: [{ id: "one", name: "one" }] })).toMatchObject({
    status: "queued",
    accountId: "one",
  });
});
