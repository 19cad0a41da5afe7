// Gives the forecast what is stored.

import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { HOUR, hasElapsed } from "../../core/time.ts";
import { codexAccounts } from "../codex/accounts.ts";
import type { Account } from "../logins/account.ts";
import { readRoster } from "../logins/roster.ts";
import { readFact, writeFact } from "../logins/state.ts";
import { poolOf, poolsFor } from "../routing/pools.ts";
import { readReadings } from "../usage/readings.ts";
import { withUsage } from "../usage/record.ts";
import { appliesTo } from "../usage/usage.ts";
import { type Calibration, forecast, hasSpare, type Outlook } from "./forecast.ts";
import { type Habits, HISTORY } from "./habits.ts";

export function readForecast(ctx: Context): Outlook[] {
  const accounts = [...readRoster(ctx).accounts, ...codexAccounts(ctx)];
  const now = ctx.now();
  const supplies = new Map<string, string>();
  // Work never moves between Codex accounts by itself.
  const supplyOf = (account: Account): string =>
    account.client === "codex"
      ? account.id
      : supplies.getOrInsertComputed(poolOf(account), () => poolsFor(ctx, account).toSorted().join());
  return forecast({
    now,
    supplies: [...Map.groupBy(withUsage(ctx, accounts), ({ account }) => supplyOf(account)).values()],
    readingsOf: ({ id }, meter) => readReadings(ctx, id, meter, now - HISTORY),
    calibration: readCalibration(ctx),
    remember: (key, learn) => rememberHabits(ctx, key, learn),
  });
}

// Weeks of readings take longer to go through than the rest of a command, and one more hour hardly changes the result.
function rememberHabits(ctx: Context, key: string, learn: () => Habits): Habits {
  const known = readNote<Habits & { at: number }>(ctx, "habits", key);
  if (known?.shares && !hasElapsed(known.at, HOUR, ctx.now())) return known;
  const habits = learn();
  if (habits.days >= 7) writeNote(ctx, "habits", key, { ...habits, at: ctx.now() });
  return habits;
}

/** The ids of the accounts on which work on `model` would draw on the reserve. */
export function accountsWithoutSpare(ctx: Context, model: string | undefined): string[] {
  return readForecast(ctx)
    .flatMap(({ meter, allowances }) => (appliesTo(meter, model) ? allowances : []))
    .flatMap((allowance) => (hasSpare(allowance) ? [] : allowance.account.id));
}

export function readCalibration(ctx: Context): Calibration | undefined {
  return readFact<Calibration>(ctx, "calibration");
}

export function saveCalibration(ctx: Context, calibration: Calibration): void {
  writeFact(ctx, "calibration", calibration);
}
