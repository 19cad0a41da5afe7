// The worker for everything that is too slow for a render. A render starts it when something is due.

import { reconcile } from "../../accounts/logins/reconcile.ts";
import { accountOfProfile } from "../../accounts/logins/roster.ts";
import { refreshPeriodically } from "../../accounts/usage/refresh.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { type DueWork, writeRenderCache } from "../../views/statusline/background.ts";
import { inspectCheckout } from "../../views/statusline/checkout.ts";
import { hiddenParts } from "../../views/statusline/settings.ts";
import { runConcurrently } from "./run.ts";
import { STATUSLINE_TASKS } from "./table.ts";

export async function refreshStatusline(ctx: Context, { checkout, upkeep, isIdle }: DueWork): Promise<void> {
  const attempt = (work: () => unknown): Promise<unknown> => quietly(ctx, "statusline refresh", work);
  const isHidden = hiddenParts(ctx);
  const tasks = STATUSLINE_TASKS.filter(({ name }) => !isHidden(name));
  await Promise.all([
    checkout && attempt(() => inspectCheckout(ctx, checkout)),
    upkeep && attempt(() => refreshAccounts(ctx, isIdle)).then(() => runConcurrently(ctx, "statusline", tasks)),
  ]);
}

async function refreshAccounts(ctx: Context, isIdle: boolean): Promise<void> {
  const roster = await reconcile(ctx);
  writeRenderCache(ctx, roster);
  const inUse = [roster.live, accountOfProfile(roster, callerProfile(ctx))];
  await refreshPeriodically(ctx, roster.accounts, { inUse, isIdle });
}
