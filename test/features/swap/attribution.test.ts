import { expect, test } from "bun:test";
import type { Account } from "../../../lib/accounts/logins/account.ts";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { attribute, whoServed } from "../../../lib/features/swap/attribution.ts";
import { metered } from "../../support/metered.ts";
import { boxWith } from "./account-sandbox.ts";

const [one, two, three] = [1, 2, 3].map((number) => metered(number).account) as [Account, Account, Account];

test.each([
  ["a switch well after the request", [9000], "org-1", "1"],
  ["a switch that the client had seen", [2000], "org-2", "2"],
  ["a switch during slow hooks, with the old organization still named", [4000], "org-1", "in doubt"],
  ["a switch during slow hooks, with none named", [4000], undefined, "in doubt"],
  ["a switch that it had seen and one after the request", [2000, 9000], "org-2", "2"],
  ["two switches, of which it may have seen only the first", [2000, 4000], "org-2", "in doubt"],
])("who served a request that crossed %s", (_name, times, organizationUuid, expected) => {
  const changes = times.map((at, index) => (index ? { at, from: two, to: three } : { at, from: one, to: two }));
  const { account, isCertain } = attribute(changes, three, { sentAfter: 1000, sentAt: 5000, organizationUuid });
  expect(isCertain ? String(account.number) : "in doubt").toBe(expected);
});

test("a request that crossed a switch and a switch back is in doubt, whichever account is named", () => {
  const changes = [
    { at: 2000, from: one, to: two },
    { at: 5500, from: two, to: one },
  ];
  for (const organizationUuid of ["org-1", "org-2"]) {
    expect(attribute(changes, one, { sentAfter: 1000, sentAt: 5000, organizationUuid }).isCertain).toBe(false);
  }
});

test("an account that was not live during a request is not blocked for it", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const sentAfter = Date.now();
  for (const [name, at] of [
    ["two", sentAfter - 500],
    ["one", sentAfter + 3000],
  ] as const) {
    box.ctx.setNow(at);
    await switchAccount(box.ctx, box.account(name), { trigger: "manual", reason: "test" });
  }
  const { organizationUuid } = box.account("one");
  const served = whoServed(box.ctx, readRoster(box.ctx), box.account("one"), { sentAfter, organizationUuid });
  expect([served.account.alias, served.isCertain]).toEqual(["two", true]);
});
