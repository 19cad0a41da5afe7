import { expect, test } from "bun:test";
import type { LoginFacts } from "../../../lib/accounts/logins/account.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { dueWarning, type Warned } from "../../../lib/services/scheduler/logins.ts";
import { metered, NOW } from "../../support/metered.ts";

const work = (login: Partial<LoginFacts>) =>
  metered(1, { alias: "work", login: { presence: "present", ...login } }).account;

test("a login with two days left gets a warning with the command that renews it", () => {
  const { title, body } = dueWarning(work({ endsAt: NOW + 2 * DAY }), undefined, NOW)?.notification ?? {};
  expect(title).toBe("The login of work ends soon");
  expect(body).toMatch(/\(in 2d 0h\).* Run: swap-guard login work$/);
});

test("a login past its deadline is said to have expired, though the client has wiped it", () => {
  const warning = dueWarning(work({ endsAt: NOW - 1, presence: "missing" }), undefined, NOW);
  expect(warning?.notification.body).toBe("The login of work has expired. Run: swap-guard login work");
});

test.each([
  ["a lapsed access token with weeks of login left", work({ accessExpiresAt: NOW - 7 * HOUR, endsAt: NOW + 25 * DAY })],
  ["a login with no known deadline", work({})],
  ["a locked keychain", work({ presence: "unreadable" })],
  ["a disabled account", { ...work({ presence: "missing" }), disabled: true }],
])("%s gets no warning", (_name, account) => {
  expect(dueWarning(account, undefined, NOW)).toBeUndefined();
});

test("warnings come once a day from three days before, at the end itself, and daily after", () => {
  const account = work({ endsAt: NOW + 100 * HOUR });
  let last: Warned | undefined;
  const hours = Array.from({ length: 150 }, (_, hour) => hour).filter((hour) => {
    const warning = dueWarning(account, last, NOW + hour * HOUR);
    last = warning?.warned ?? last;
    return warning;
  });
  expect(hours).toEqual([28, 52, 76, 100, 124, 148]);
});
