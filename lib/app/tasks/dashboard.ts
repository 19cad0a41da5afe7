// The worker that fetches what the dashboard and the menu bar show.

import refreshCodex, { refreshMeters } from "../../accounts/codex/refresh.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { allSessions } from "../../accounts/logins/sessions.ts";
import { PROBE_INTERVAL, probeAges, refreshUsage } from "../../accounts/usage/refresh.ts";
import { findClaude } from "../../clients/claude/client.ts";
import { codexAccounts } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import surveyFleet from "../../features/fleet/survey.ts";
import { runConcurrently } from "./run.ts";

const FIGURES_WAIT = 15 * SECOND;

/** With `isFresh` the user has just asked, so everything is fetched as soon as the rate limits allow. */
export async function refreshDashboard(ctx: Context, isFresh: boolean): Promise<void> {
  await runConcurrently(ctx, "dashboard", [
    { name: "claude", period: 0, run: () => refreshClaude(ctx, isFresh) },
    { name: "codex", period: 0, run: () => (isFresh ? refreshMeters(ctx, codexAccounts(ctx)) : refreshCodex(ctx)) },
    { name: "fleet", period: isFresh ? 0 : 5 * MINUTE, run: surveyFleet },
  ]);
}

// Left open, the dashboard asks no more often than a statusline would.
async function refreshClaude(ctx: Context, isFresh: boolean): Promise<void> {
  const roster = await reconcile(ctx);
  if (!findClaude(ctx)) return;
  const others = roster.accounts.filter((account) => account !== roster.live && (isFresh || !account.disabled));
  const isIdle = !allSessions(ctx, roster).some(({ status }) => status === "busy");
  const ages = isFresh ? { inUse: PROBE_INTERVAL, others: PROBE_INTERVAL } : probeAges(others.length + 1, isIdle);
  await Promise.all([
    refreshUsage(ctx, roster.live ? [roster.live] : [], { maxAge: ages.inUse, waitMs: FIGURES_WAIT }),
    refreshUsage(ctx, others, { maxAge: ages.others, waitMs: FIGURES_WAIT }),
  ]);
}
