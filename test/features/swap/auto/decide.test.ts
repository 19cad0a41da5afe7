import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { poolOf } from "../../../../lib/accounts/routing/pools.ts";
import type { Metered } from "../../../../lib/accounts/usage/record.ts";
import { withBlock } from "../../../../lib/accounts/usage/usage.ts";
import { DAY, HOUR, MINUTE } from "../../../../lib/core/time.ts";
import { decide, NO_MEMORY, remember, usedPercent } from "../../../../lib/features/swap/auto/decide.ts";
import type { AutoPolicy } from "../../../../lib/features/swap/auto/settings.ts";
import { metered, NOW } from "../../../support/metered.ts";

const POLICY: AutoPolicy = {
  threshold: 90,
  hysteresis: 10,
  cooldown: 5 * MINUTE,
  strategy: "best",
  includeApiKeys: false,
  unhealthyTicks: 3,
};
const TEAM = { login: { presence: "present", subscription: "team" } } as const;
const DEAD = { login: { presence: "missing", subscription: "max" } } as const;

/** Checks that follow one another, each acting on its decision. The first account starts live. */
class Machine {
  now = NOW + 1;
  openSessions = 0;
  busySessions = 0;
  memory = NO_MEMORY;
  arrival?: { at: number; trigger: "auto" | "manual" | "cap" };
  live = 1;
  policy: AutoPolicy;

  constructor(
    public accounts: Metered[],
    policy: Partial<AutoPolicy> = {},
  ) {
    this.policy = { ...POLICY, ...policy };
  }

  moveTo(number: number, trigger: "auto" | "manual" | "cap") {
    this.live = number;
    this.arrival = { at: this.now, trigger };
    this.now += 1;
  }

  read(number: number, figures: Parameters<typeof metered>[1]) {
    const one = metered(number, figures);
    for (const window of one.usage.windows) window.readAt = this.now;
    this.accounts[number - 1] = one;
  }

  decide() {
    const live = this.accounts[this.live - 1] as Metered;
    const sight = { now: this.now, accounts: this.accounts, live, arrival: this.arrival };
    this.memory = remember(this.memory, sight, this.policy);
    const pools = [live.account.kind === "apiKey" ? "personal" : poolOf(live.account)];
    const decision = decide(
      { ...sight, ...this.memory, pools, countSessions: () => ({ open: this.openSessions, busy: this.busySessions }) },
      this.policy,
    );
    if (decision.action === "switch") this.moveTo(decision.to.number, "auto");
    this.now += MINUTE;
    return decision;
  }

  check() {
    const decision = this.decide();
    if (decision.action === "switch") return `${decision.trigger} to ${decision.to.number}`;
    return decision.action === "stay" ? decision.reason : "exhausted";
  }

  checks(count: number) {
    return [...new Set(Array.from({ length: count }, () => this.check()))];
  }
}

const withFiveHour = (...percents: number[]) => percents.map((fiveHour, index) => metered(index + 1, { fiveHour }));

describe("before a limit", () => {
  test.each([
    ["stays while the account has room, however much more another has", [89, 0], "below-threshold"],
    ["moves at the threshold to the most room", [90, 60, 30], "proactive to 3"],
    ["needs the target to be better by the hysteresis", [92, 83], "no-qualifying-candidate"],
    ["takes a target that is better by exactly the hysteresis", [92, 82], "proactive to 2"],
  ])("%s", (_name, percents, outcome) => {
    expect(new Machine(withFiveHour(...percents)).check()).toBe(outcome);
  });

  test("unknown usage is neither a reason to leave nor a place to go", () => {
    expect(new Machine([metered(1), metered(2, { fiveHour: 0 })]).checks(10)).toEqual(["active-usage-unknown"]);
    expect(new Machine([metered(1, { fiveHour: 95 }), metered(2)]).check()).toBe("no-qualifying-candidate");
  });

  test("waits while a session is in mid-task", () => {
    const machine = new Machine(withFiveHour(95, 10));
    machine.busySessions = 1;
    expect(machine.check()).toBe("sessions-busy");
    machine.busySessions = 0;
    expect(machine.check()).toBe("proactive to 2");
  });

  test("waits out the cooldown after any automatic move", () => {
    const machine = new Machine(withFiveHour(10, 95));
    machine.moveTo(2, "cap");
    expect(machine.checks(5)).toEqual(["cooldown"]);
    expect(machine.check()).toBe("proactive to 1");
  });

  test("does not go back to an account that the instant swap left for its model limit", () => {
    const machine = new Machine([metered(1, { week: 10, fable: 100 }), metered(2, { week: 95 })]);
    machine.moveTo(2, "cap");
    expect(machine.checks(10)).toEqual(["no-qualifying-candidate"]);
    machine.read(2, { week: 100 });
    expect(machine.check()).toBe("at-limit to 1");
  });

  test("a model's limit counts only when that model is named", () => {
    const accounts = [metered(1, { week: 10, fable: 95 }), metered(2, { week: 40, fable: 5 })];
    expect(new Machine(accounts).check()).toBe("below-threshold");
    expect(new Machine(accounts, { model: "opus,fable" }).check()).toBe("proactive to 2");
  });
});

describe("consume-first", () => {
  const strategy = "consume-first";

  test("passes over the nearest reset when its 5-hour window is nearly full", () => {
    const soon = metered(2, { fiveHour: 97, week: 10, weekResetsIn: DAY });
    const later = metered(3, { fiveHour: 20, week: 10, weekResetsIn: 5 * DAY });
    expect(new Machine([metered(1, { fiveHour: 95 }), soon, later], { strategy }).check()).toBe("proactive to 3");
    expect(new Machine([metered(1, { fiveHour: 100 }), soon, later], { strategy }).check()).toBe("at-limit to 3");
  });

  test("moves early to a week that resets sooner, but not for a wobble in the reset time", () => {
    const pair = (weekResetsIn: number) => [metered(1, { week: 10 }), metered(2, { week: 10, weekResetsIn })];
    expect(new Machine(pair(DAY), { strategy }).checks(10)).toEqual(["consume-first to 2", "below-threshold"]);
    expect(new Machine(pair(3 * DAY - 600), { strategy }).check()).toBe("below-threshold");
  });

  test("does not lead back to an account whose model limit is used up", () => {
    const accounts = [metered(1, { week: 10 }), metered(2, { week: 10, fable: 100, weekResetsIn: DAY })];
    expect(new Machine(accounts, { strategy }).check()).toBe("below-threshold");
  });
});

describe("the user's own choice", () => {
  test("stands while it is under its limits, whatever the strategy would prefer", () => {
    const accounts = [metered(1, { week: 5, weekResetsIn: DAY }), metered(2, { week: 80 })];
    const machine = new Machine(accounts, { strategy: "consume-first" });
    machine.moveTo(2, "manual");
    expect(machine.checks(10)).toEqual(["below-threshold"]);
  });

  test("of an account that auto-swap had left stands until its limit", () => {
    const machine = new Machine(withFiveHour(92, 10));
    expect(machine.check()).toBe("proactive to 2");
    machine.moveTo(1, "manual");
    machine.read(1, { fiveHour: 96 });
    expect(machine.checks(10)).toEqual(["manual-choice"]);
    machine.read(1, { fiveHour: 100 });
    expect(machine.check()).toBe("at-limit to 2");
  });

  test("of an account with room is left when that later fills", () => {
    const machine = new Machine(withFiveHour(10, 20));
    machine.moveTo(2, "manual");
    machine.read(2, { fiveHour: 93 });
    expect(machine.check()).toBe("proactive to 1");
  });
});

describe("at a limit", () => {
  test("takes any room at once, despite busy sessions and the cooldown", () => {
    const machine = new Machine(withFiveHour(100, 98));
    machine.moveTo(1, "auto");
    machine.busySessions = 2;
    expect(machine.check()).toBe("at-limit to 2");
  });

  test("a refusal outranks the meter", () => {
    const [one, two] = withFiveHour(40, 50) as [Metered, Metered];
    one.usage = withBlock(one.usage, { kind: "credits", at: NOW });
    expect(new Machine([one, two]).checks(10)).toEqual(["at-limit to 2", "below-threshold"]);
  });

  test("avoids an account that would bill extra usage", () => {
    const paying = (number: number) => {
      const one = metered(number, { fiveHour: 100 });
      return { ...one, usage: { ...one.usage, extra: { enabled: true, currency: "USD" } } };
    };
    expect(new Machine([paying(1), paying(2), metered(3, { fiveHour: 70 })]).check()).toBe("at-limit to 3");
    expect(new Machine([metered(1, { week: 100 }), paying(2)]).decide()).toEqual({
      action: "exhausted",
      freesAt: NOW + HOUR,
    });
  });

  test("uses an API key only while it is allowed, no session is open and no plan has room", () => {
    const accounts = [metered(1, { fiveHour: 100 }), metered(2, { kind: "apiKey" })];
    expect(new Machine(accounts).check()).toBe("no-candidates");
    const machine = new Machine(accounts, { includeApiKeys: true });
    machine.openSessions = 1;
    expect(machine.check()).toBe("no-candidates");
    machine.openSessions = 0;
    expect(machine.checks(60)).toEqual(["at-limit to 2", "active-api-key", "proactive to 1"]);
  });

  test("a dead login is left after the set number of checks", () => {
    const machine = new Machine([metered(1, DEAD), metered(2, DEAD), metered(3, { fiveHour: 10 })]);
    expect([machine.check(), machine.check(), machine.check()]).toEqual([
      "active-login-dead",
      "active-login-dead",
      "failover to 3",
    ]);
  });
});

test("as usage only grows, it stays in its pool and returns to an account only when forced by a limit", async () => {
  const percent = fc.integer({ min: 0, max: 100 });
  const seat = fc.record({
    fiveHour: percent,
    week: percent,
    fable: percent,
    weekResetsIn: fc.integer({ min: 1, max: 7 }).map((days) => days * DAY),
    disabled: fc.integer({ min: 0, max: 9 }).map((roll) => roll === 0),
    organization: fc.constantFrom("", "", "acme", "globex"),
  });
  const policies = fc.record({
    threshold: fc.integer({ min: 50, max: 99 }),
    hysteresis: fc.integer({ min: 0, max: 50 }),
    cooldown: fc.constantFrom(0, 5 * MINUTE),
    strategy: fc.constantFrom("best" as const, "consume-first" as const),
    model: fc.constantFrom(undefined, "Fable", "all"),
  });
  const burns = fc.array(fc.integer({ min: 0, max: 12 }), { minLength: 20, maxLength: 28 });
  let switches = 0;
  const property = fc.property(
    fc.array(seat, { minLength: 2, maxLength: 6 }),
    policies,
    burns,
    (seats, policy, steps) => {
      const accounts = seats.map(({ organization, ...fields }, index) =>
        metered(index + 1, { ...fields, ...(organization && { ...TEAM, organizationUuid: organization }) }),
      );
      const machine = new Machine(accounts, policy);
      const leftBecause = new Map<number, string>();
      for (const burn of steps) {
        const from = accounts[machine.live - 1] as Metered;
        for (const window of from.usage.windows) window.percent = Math.min(100, window.percent + burn);
        const decision = machine.decide();
        if (decision.action !== "switch") continue;
        switches++;
        const to = accounts[decision.to.number - 1] as Metered;
        expect(poolOf(to.account)).toBe(poolOf(from.account));
        expect(to.account.disabled).toBe(false);
        expect(usedPercent(to, policy, machine.now)).toBeLessThan(
          decision.trigger === "at-limit" ? 100 : policy.threshold,
        );
        // An account left with room, for a sooner reset, is the only one that a voluntary move may come back to.
        const earlier = leftBecause.get(to.account.number);
        expect(earlier).not.toBe("at-limit");
        if (earlier) expect(`${earlier} ${decision.trigger}`).toMatch(/^consume-first proactive$| at-limit$/);
        leftBecause.set(from.account.number, decision.trigger);
        expect(machine.decide().action).not.toBe("switch");
      }
    },
  );
  await fc.assert(property, { numRuns: 400 });
  expect(switches).toBeGreaterThan(100);
});
