// The worker for everything that is too slow for a render. A render starts it when something is due.

import { reconcile } from "../../accounts/logins/reconcile.ts";
import { accountOfProfile } from "../../accounts/logins/roster.ts";
import { refreshPeriodically } from "../../accounts/usage/refresh.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { DAY, MINUTE } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import { type DueWork, writeRenderCache } from "../../views/statusline/background.ts";
import { inspectCheckout } from "../../views/statusline/checkout.ts";
import { hiddenParts } from "../../views/statusline/settings.ts";
import { runConcurrently, type Task } from "./run.ts";

/**
 * What renders keep fresh. Few of these are due in any one run, so they are loaded lazily. A task that is named after
 * one of the statusline's extras stops while that is hidden.
 */
export const STATUSLINE_TASKS: Task[] = [
  {
    name: "prune-notes",
    period: DAY,
    run: async (ctx) => (await import("../../features/projects/claims.ts")).pruneUnneededNotes(ctx),
  },
  {
    name: "codex",
    period: 2 * MINUTE,
    run: async (ctx) => (await import("../../accounts/codex/refresh.ts")).default(ctx),
  },
  {
    name: "fleet",
    period: 10 * MINUTE,
    run: async (ctx) => (await import("../../features/fleet/survey.ts")).surveyFleet(ctx),
  },
  {
    name: "plan",
    period: 10 * MINUTE,
    run: async (ctx) => (await import("../../features/plan/week.ts")).refreshSegment(ctx),
  },
  { name: "spend", period: 15 * MINUTE, run: (ctx) => startWorker(ctx, "swap-guard", "spend", []) },
  {
    name: "update",
    period: DAY,
    run: async (ctx) => (await import("../../features/update/offer.ts")).checkForUpdate(ctx),
  },
];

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
