// Accounts with usage, for testing decisions and views without any store.
import type { Account } from "../../lib/accounts/logins/account.ts";
import type { Metered } from "../../lib/accounts/usage/record.ts";
import type { Window } from "../../lib/accounts/usage/usage.ts";
import { DAY, HOUR } from "../../lib/core/time.ts";

export const NOW = Date.parse("2027-01-02T08:00:00Z");

type Figures = { fiveHour?: number; week?: number; fable?: number; weekResetsIn?: number };

export function metered(number: number, fields: Partial<Account> & Figures = {}): Metered {
  const { fiveHour, week, fable, weekResetsIn = 3 * DAY, ...overrides } = fields;
  const windows = [
    { kind: "five_hour", percent: fiveHour, resetsAt: NOW + HOUR, readAt: NOW },
    { kind: "weekly", percent: week, resetsAt: NOW + weekResetsIn, readAt: NOW },
    { kind: "model", model: "Fable", percent: fable, resetsAt: NOW + weekResetsIn, readAt: NOW },
  ].filter((window): window is Window & typeof window => window.percent !== undefined);
  const account: Account = {
    id: `id-${number}`,
    number,
    kind: "login",
    email: `user${number}@example.com`,
    organizationUuid: `org-${number}`,
    organizationName: "",
    home: `/homes/${number}`,
    adopted: false,
    disabled: false,
    addedAt: NOW,
    login: { presence: "present", accessExpiresAt: NOW + 8 * HOUR, endsAt: NOW + 25 * DAY, subscription: "max" },
    ...overrides,
  };
  return { account, usage: { windows, blocks: [] } };
}
