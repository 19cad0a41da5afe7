import { expect, test } from "bun:test";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { decide } from "../../../lib/features/projects/decide.ts";
import { metered, NOW } from "../../support/metered.ts";

const TEAM = { login: { presence: "present", subscription: "team" } };

/** The project is on account 1, and the others are numbered in order. */
function outcome(mode, figures, policy = {}) {
  const accounts = figures.flatMap((fields, index) => (fields ? [metered(index + 1, fields)] : []));
  const current = accounts.find(({ account }) => account.number === 1);
  const situation = { mode, current, accounts, pools: ["personal"], now: NOW };
  const decision = decide(situation, { strategy: "consume-first", switchAt: 100, ...policy });
  return [decision.action, decision.account?.number].join(" ").trim();
}

const soon = { week: 50, weekResetsIn: DAY };

test.each([
  ["a first start takes the week that resets first", "unplaced", [{ week: 10 }, soon], "move 2"],
  ["a first start passes over a nearly full account", "unplaced", [{ week: 10 }, { ...soon, fiveHour: 97 }], "move 1"],
  ["a placed project stays while it has room", "auto", [{ fiveHour: 99 }, soon], "stay 1"],
  ["an account that is out is left", "auto", [{ fiveHour: 100 }, { week: 5 }, soon], "move 3"],
  ["the roomiest of the nearly full will do", "auto", [{ week: 100 }, { ...soon, week: 99 }, { week: 92 }], "move 3"],
  ["a disabled account is left", "auto", [{ disabled: true }, soon], "move 2"],
  ["a removed account is left", "auto", [undefined, soon], "move 2"],
  ["another pool is never entered", "auto", [{ fiveHour: 100 }, { ...soon, ...TEAM }], "wait 1"],
  ["with no room, the first to free is awaited", "auto", [{ week: 100 }, { fiveHour: 100 }], "wait 2"],
  ["with nothing to wait for, it is stuck", "auto", [undefined, { disabled: true }], "stuck"],
  ["a fixed project waits for its own account", "fixed", [{ fiveHour: 100 }, soon], "wait 1"],
  ["a fixed project keeps a disabled account", "fixed", [{ disabled: true }, soon], "stay 1"],
  ["a fixed project gets no stand-in for a removed account", "fixed", [undefined, soon], "stuck"],
])("%s", (_name, mode, figures, expected) => {
  expect(outcome(mode, figures)).toBe(expected);
});

test("ahead of the limit, a project moves only to an account that is under the mark", () => {
  const ahead = (other, mode = "auto") => outcome(mode, [{ fiveHour: 80 }, other], { switchAt: 80 });
  expect([ahead({ fiveHour: 79 }), ahead({ fiveHour: 80 }), ahead(soon, "fixed")]).toEqual([
    "move 2",
    "stay 1",
    "stay 1",
  ]);
});

test("a model's limit counts only when that model is wanted", () => {
  const figures = [{ fable: 100 }, { fable: 100, weekResetsIn: HOUR }, { fable: 10 }];
  const on = (model) => outcome("auto", figures, { model });
  expect([on(undefined), on("sonnet"), on("fable")]).toEqual(["stay 1", "stay 1", "move 3"]);
});
