// The slow work behind the dashboard and the menu bar, which they start in the background.

import refreshCodex, { refreshMeters } from "../../../accounts/codex/refresh.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { allSessions } from "../../../accounts/logins/sessions.ts";
import { PROBE_INTERVAL, probeAges, refreshUsage } from "../../../accounts/usage/refresh.ts";
import { findClaude } from "../../../clients/claude/client.ts";
import { codexAccounts } from "../../../clients/codex/homes.ts";
import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { quietly } from "../../../core/failures.ts";
import { acquireMutex } from "../../../core/mutex.ts";
import { readNote, writeNote } from "../../../core/notes.ts";
import { hasElapsed, MINUTE, SECOND } from "../../../core/time.ts";
import surveyFleet from "../../../features/fleet/survey.ts";

const FIGURES_WAIT = 15 * SECOND;
const SURVEY_EVERY = 5 * MINUTE;

export default defineCommand({
  summary: "Renew what the dashboard shows",
  examples: [],
  hidden: true,
  args: { fresh: { type: "boolean", description: "Someone is looking, so ask for all that the limits allow" } },
  async run(ctx, { args: { fresh = false } }) {
    const alone = async (name: string, work: () => Promise<unknown>): Promise<void> => {
      using turn = await acquireMutex(ctx, `dashboard-${name}`);
      if (turn) await quietly(ctx, `dashboard ${name}`, work);
    };
    await Promise.all([
      alone("claude", () => gatherClaude(ctx, fresh)),
      alone("codex", () => (fresh ? refreshMeters(ctx, codexAccounts(ctx)) : refreshCodex(ctx))),
      alone("fleet", () => gatherFleet(ctx, fresh)),
    ]);
  },
});

// Left open, the dashboard asks no more often than a statusline would.
async function gatherClaude(ctx: Context, isFresh: boolean): Promise<void> {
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

async function gatherFleet(ctx: Context, isFresh: boolean): Promise<void> {
  const askedAt = readNote<{ at: number }>(ctx, "dashboard", "fleet")?.at ?? 0;
  if (!isFresh && !hasElapsed(askedAt, SURVEY_EVERY, ctx.now())) return;
  writeNote(ctx, "dashboard", "fleet", { at: ctx.now() });
  await surveyFleet(ctx);
}
