import { expect, test } from "bun:test";
import { nextAccount, type SwitchStrategy } from "../../../../lib/app/commands/cswap/switch.ts";
import { DAY } from "../../../../lib/core/time.ts";
import { metered, NOW } from "../../../support/metered.ts";

type Fields = Parameters<typeof metered>[1];

const dead = { login: { presence: "missing" as const } };

function decide(
  strategy: SwitchStrategy,
  accounts: Fields[],
  { live = 1, model = undefined as string | undefined } = {},
) {
  const all = accounts.map((fields, index) => metered(index + 1, fields));
  const next = nextAccount(all, `id-${live}`, strategy, { now: NOW, model });
  return next.target ? next.target.number : next.stay.reason;
}

test.each<[string, SwitchStrategy, Fields[], number | string]>([
  ["takes the next number, full or not", "rotation", [{}, { week: 100 }, {}], 2],
  ["skips the disabled, the dead and API keys", "rotation", [{}, { disabled: true }, dead, { kind: "apiKey" }, {}], 5],
  ["has nowhere to go with one account", "rotation", [{}], "only-one-account"],
  ["stays when no other login works", "rotation", [{}, dead], "no-valid-target"],
  ["skips a full account", "next-available", [{}, { fiveHour: 100 }, { week: 99 }], 3],
  ["stays when the rest are full", "next-available", [{}, { week: 100 }, dead], "candidates-exhausted"],
  ["takes the most room", "best", [{ week: 50 }, { week: 40 }, { week: 10 }], 3],
  ["stays on the most room", "best", [{ week: 5 }, { week: 40 }], "already-best"],
  ["does not leave the live account's unknown usage", "best", [{}, { week: 40 }], "usage-unavailable"],
  ["does not trade known room for unknown", "best", [{ week: 90 }, {}], "usage-unavailable"],
  ["leaves a full account for an unknown one", "best", [{ week: 100 }, {}], 2],
  ["stays when all are full", "best", [{ week: 100 }, { week: 100 }], "candidates-exhausted"],
  ["takes the nearest reset", "consume-first", [{ week: 5 }, { week: 70, weekResetsIn: DAY }], 2],
  ["takes the quota about to lapse", "expiring", [{ week: 5 }, { week: 30, weekResetsIn: DAY }], 2],
])("a switch %s (%s)", (_, strategy, accounts, expected) => {
  expect(decide(strategy, accounts)).toBe(expected);
});

test("rotation takes the accounts in order of number", () => {
  expect(decide("rotation", [{}, {}, {}], { live: 3 })).toBe(1);
  expect(decide("rotation", [{}, {}], { live: 0 })).toBe(1);
});

test("equal room is no reason to move", () => {
  expect(decide("best", [{ week: 20 }, { week: 20 }], { live: 2 })).toBe("already-best");
});

test("a model's own limit counts only when that model is named", () => {
  const accounts = [{}, { week: 5, fable: 100 }, { week: 50 }];
  expect(decide("next-available", accounts)).toBe(2);
  expect(decide("next-available", accounts, { model: "opus,fable" })).toBe(3);
});
