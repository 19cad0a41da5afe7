// The one stored record of every account's usage.

import type { Context } from "../../core/context.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { RecordTable } from "../../core/records.ts";
import { isPossiblePercent } from "../../core/text.ts";
import type { Account } from "../logins/account.ts";
import { inTransaction, STATE } from "../logins/state.ts";
import { addReading } from "./readings.ts";
import { currentWindows, NO_USAGE, type Usage, UsageSchema } from "./usage.ts";

export type Metered = { account: Account; usage: Usage };

const USAGE = new RecordTable(STATE, "usage", UsageSchema);

export function withUsage<T extends Account>(ctx: Context, accounts: T[]): { account: T; usage: Usage }[] {
  const records = readRecords(ctx);
  return accounts.map((account) => ({ account, usage: possibleUsage(records[account.id]) }));
}

export function readMetered(ctx: Context, account: Account): Metered {
  return { account, usage: readUsage(ctx, account.id) };
}

export function readUsage(ctx: Context, id: string): Usage {
  return possibleUsage(readRecords(ctx)[id]);
}

/** Applies a pure change to an account's usage. One that returns its argument costs no write. */
export function updateUsage(ctx: Context, id: string, change: (usage: Usage) => Usage, isUnattended = false): Usage {
  const seen = readUsage(ctx, id);
  if (change(seen) === seen) return seen;
  return inTransaction(ctx, () => {
    const usage = USAGE.put(ctx, { account: id }, change(readUsage(ctx, id)));
    // A meter whose window has ended is empty by the clock alone, which is no reading.
    for (const window of currentWindows(usage, ctx.now())) {
      const hasEnded = window.percent === 0 && !usage.windows.includes(window);
      if (!hasEnded) addReading(ctx, id, window, { ...window, at: window.readAt, isUnattended });
    }
    return usage;
  });
}

export function deleteUsage(ctx: Context, id: string): void {
  inTransaction(ctx, (database) => {
    for (const table of ["usage", "readings"]) database.run(`DELETE FROM ${table} WHERE account = ?`, [id]);
  });
}

function readRecords(ctx: Context): Record<string, Usage> {
  return cachedRead(ctx, STATE.name, "usage", () => Object.fromEntries(USAGE.entries(ctx, "account")));
}

// Version 0.1.0 stored any percentage that it was given.
function possibleUsage(usage = NO_USAGE): Usage {
  return { ...usage, windows: usage.windows.filter(({ percent }) => isPossiblePercent(percent)) };
}
