import { forecast } from "../../../lib/accounts/forecast/forecast.ts";
import type { Account } from "../../../lib/accounts/logins/account.ts";
import type { Reading } from "../../../lib/accounts/usage/readings.ts";
import type { Metered } from "../../../lib/accounts/usage/record.ts";
import type { Window } from "../../../lib/accounts/usage/usage.ts";
import { HOUR } from "../../../lib/core/time.ts";

export const MONDAY = new Date(2027, 0, 11).getTime();

type Figures = { week: number; hours: number; fiveHour?: number; fable?: number; fields?: Partial<Account> };

/** An Ultra account whose week resets in `hours`. It has a 5-hour limit only if that figure is given. */
export function seat(id: string, now: number, { week, hours, fiveHour, fable, fields }: Figures): Metered {
  const login = { presence: "present", subscription: "ultra" };
  const account = { id, alias: id, number: 1, kind: "login", login, ...fields } as Account;
  const weekly = { resetsAt: now + hours * HOUR, readAt: now };
  const windows: Window[] = [{ kind: "weekly", percent: week, ...weekly }];
  if (fiveHour !== undefined) windows.push({ kind: "five_hour", percent: fiveHour, readAt: now });
  if (fable !== undefined) windows.push({ kind: "model", model: "Fable", percent: fable, ...weekly });
  return { account, usage: { windows, blocks: [] } };
}

export function outlooksOf(now: number, supplies: Metered[][], readings: Reading[] = []) {
  return forecast({ now, supplies, readingsOf: () => readings });
}
