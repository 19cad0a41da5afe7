// A limit that was reached here is reached everywhere, so the other machines are told.

import type { Account } from "../../accounts/logins/account.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { startWorker } from "../../core/workers.ts";
import { readMachines, SPREAD_CAPS } from "./machines.ts";

/** Call it once the refusal is on record and the session here is going again. It waits for nothing. */
export function spreadCap(ctx: Context, account: Account, model: string | undefined): void {
  if (readMachines(ctx).length === 0 || !readSetting(ctx, SPREAD_CAPS) || !readSetting(ctx, INSTANT_SWAP)) return;
  startWorker(ctx, "fleet", "report-limit", [account.id, model]);
}
