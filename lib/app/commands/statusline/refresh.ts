// Everything that is too slow for a render. A render starts this in the background when something is due.
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { accountOfProfile, type Roster } from "../../../accounts/logins/roster.ts";
import { probeAges, refreshUsage } from "../../../accounts/usage/refresh.ts";
import { callerProfile } from "../../../clients/claude/profile.ts";
import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { quietly } from "../../../core/failures.ts";
import { acquireMutex } from "../../../core/mutex.ts";
import { pruneNotes, readNote, writeNote } from "../../../core/notes.ts";
import { DAY, hasElapsed } from "../../../core/time.ts";
import { moveAhead } from "../../../features/swap/move-ahead.ts";
import { writeSurroundings } from "../../../views/statusline/background.ts";
import { inspectCheckout } from "../../../views/statusline/checkout.ts";
import { EXTRAS } from "../../../views/statusline/extras.ts";
import { hiddenParts } from "../../../views/statusline/settings.ts";

export default defineCommand({
  summary: "Renew what the statusline shows",
  examples: [],
  hidden: true,
  args: {
    checkout: { type: "string", description: "Look for changes in the git checkout at this folder" },
    ahead: { type: "string", description: "Switch if the live account is about to fill for work on this model" },
    upkeep: { type: "boolean", default: true, description: "See to logins, usage and the extra rows" },
    idle: { type: "boolean", description: "Nobody is at work, so let figures grow older" },
  },
  async run(ctx, { args: { checkout, upkeep, idle = false, ahead } }) {
    const attempt = (work: () => unknown): Promise<unknown> => quietly(ctx, "statusline refresh", work);
    await Promise.all([
      ahead && attempt(() => moveAhead(ctx, { model: ahead, source: "replies" })),
      checkout && attempt(() => inspectCheckout(ctx, checkout)),
      upkeep && attempt(() => refreshAccounts(ctx, idle)).then(() => attempt(() => runChores(ctx))),
    ]);
  },
});

async function refreshAccounts(ctx: Context, isIdle: boolean): Promise<void> {
  const roster = await reconcile(ctx);
  writeSurroundings(ctx, roster);
  await probeStale(ctx, roster, isIdle);
}

async function probeStale(ctx: Context, roster: Roster, isIdle: boolean): Promise<void> {
  const enabled = roster.accounts.filter((account) => !account.disabled);
  const own = accountOfProfile(roster, callerProfile(ctx));
  const inUse = roster.accounts.filter((account) => account === roster.live || account === own);
  const ages = probeAges(enabled.length, isIdle);
  await refreshUsage(ctx, inUse, { maxAge: ages.inUse, waitMs: 0 });
  const others = enabled.filter((account) => !inUse.includes(account));
  await refreshUsage(ctx, others, { maxAge: ages.others, waitMs: 0 });
}

async function runChores(ctx: Context): Promise<void> {
  await whenDue(ctx, "prune", DAY, () => pruneNotes(ctx));
  const isHidden = hiddenParts(ctx);
  await Promise.all(
    EXTRAS.filter(({ name }) => !isHidden(name)).map(
      ({ name, refresh }) =>
        refresh && whenDue(ctx, name, refresh.everyMs, async () => (await refresh.load()).default(ctx)),
    ),
  );
}

// Noted before it begins, so that work that fails also waits out its period.
async function whenDue(ctx: Context, name: string, period: number, work: () => unknown): Promise<void> {
  using turn = await acquireMutex(ctx, `statusline-chore-${name}`);
  if (!turn || !hasElapsed(readNote<{ at: number }>(ctx, "statusline-chore", name)?.at ?? 0, period, ctx.now())) return;
  noteChore(ctx, name);
  await quietly(ctx, `statusline ${name}`, work);
}

export function noteChore(ctx: Context, name: string): void {
  writeNote(ctx, "statusline-chore", name, { at: ctx.now() });
}
