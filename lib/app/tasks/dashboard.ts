// The worker that fetches what the dashboard and the menu bar show.

import { codexAccounts } from "../../accounts/codex/accounts.ts";
import refreshCodex, { refreshCodexUsage } from "../../accounts/codex/refresh.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { allSessions } from "../../accounts/logins/sessions.ts";
import { FRESHNESS, refreshPeriodically, refreshUsage } from "../../accounts/usage/refresh.ts";
import { findClaude } from "../../clients/claude/client.ts";
import type { Context } from "../../core/context.ts";
import { MINUTE } from "../../core/time.ts";
import { surveyFleet } from "../../features/fleet/survey.ts";
import { runConcurrently } from "./run.ts";

/** With `isFresh` the user has just asked, so everything is fetched as soon as the rate limits allow. */
export async function refreshDashboard(ctx: Context, isFresh: boolean): Promise<void> {
  await runConcurrently(ctx, "dashboard", [
    { name: "claude", period: 0, run: () => refreshClaude(ctx, isFresh) },
    { name: "codex", period: 0, run: () => (isFresh ? refreshCodexUsage(ctx, codexAccounts(ctx)) : refreshCodex(ctx)) },
    { name: "fleet", period: isFresh ? 0 : 5 * MINUTE, run: surveyFleet },
  ]);
}

// A dashboard that is left open probes no more often than a statusline would.
async function refreshClaude(ctx: Context, isFresh: boolean): Promise<void> {
  const roster = await reconcile(ctx);
  if (!findClaude(ctx)) return;
  if (isFresh) return void (await refreshUsage(ctx, roster.accounts, FRESHNESS.unattended));
  const isIdle = !allSessions(ctx, roster).some(({ status }) => status === "busy");
  await refreshPeriodically(ctx, roster.accounts, { ...FRESHNESS.unattended, inUse: [roster.live], isIdle });
}
