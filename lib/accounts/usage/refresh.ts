// Gets stale figures probed by a detached worker, `cswap probe`.

import type { Context } from "../../core/context.ts";
import { startInBackground } from "../../core/subprocess.ts";
import { MINUTE } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import type { Account } from "../logins/account.ts";
import { type Metered, withUsage } from "./record.ts";
import { isProbeDue } from "./schedule.ts";

export type Refresh = {
  maxAge: number;
  /** How long to wait for the figures. The worker is left to finish either way. */
  waitMs: number;
  onStart?(count: number): void;
};

/** Has what is stale probed, and says whether anything was. Read the accounts and their usage afresh if so. */
export async function refreshUsage(ctx: Context, accounts: Account[], options: Refresh): Promise<boolean> {
  const now = ctx.now();
  const wanted = withUsage(ctx, accounts).filter(
    (one) => isProbeDue(one, options.maxAge, now) || mayBeProbing(one, now),
  );
  if (wanted.length === 0) return false;
  options.onStart?.(wanted.length);
  const ids = wanted.map(({ account }) => account.id);
  const worker = startInBackground(ctx, "cswap", ["probe", `--max-age=${options.maxAge}`, ...ids]);
  await within(worker.exited, options.waitMs);
  return true;
}

// A worker waits its turn behind such a probe and then has nothing to do, which is how callers share one result.
function mayBeProbing({ usage: { probe } }: Metered, now: number): boolean {
  return probe !== undefined && probe.failures > 0 && now - probe.startedAt < MINUTE;
}
