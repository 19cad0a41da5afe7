// Gives the forecast what is stored.

import type { Context } from "../../core/context.ts";
import { codexAccounts } from "../codex/accounts.ts";
import type { Account } from "../logins/account.ts";
import { readRoster } from "../logins/roster.ts";
import { readFact, writeFact } from "../logins/state.ts";
import { poolsFor } from "../routing/pools.ts";
import { readReadings } from "../usage/readings.ts";
import { withUsage } from "../usage/record.ts";
import { appliesTo } from "../usage/usage.ts";
import { type Calibration, forecast, hasSpare, type Outlook } from "./forecast.ts";
import { HISTORY } from "./habits.ts";

export function readForecast(ctx: Context): Outlook[] {
  const accounts = [...readRoster(ctx).accounts, ...codexAccounts(ctx)];
  const now = ctx.now();
  // Work never moves between Codex accounts by itself.
  const supplyOf = (account: Account): string =>
    account.client === "codex" ? account.id : poolsFor(ctx, account).toSorted().join();
  return forecast({
    now,
    supplies: [...Map.groupBy(withUsage(ctx, accounts), ({ account }) => supplyOf(account)).values()],
    readingsOf: ({ id }, meter) => readReadings(ctx, id, meter, now - HISTORY),
    calibration: readCalibration(ctx),
  });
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
