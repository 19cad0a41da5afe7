// Gathers what the plan needs to know of the clock and the accounts.
import type { Roster } from "../../accounts/logins/roster.ts";
import { poolOf, poolsFor } from "../../accounts/routing/pools.ts";
import { glanceAtUsage } from "../../accounts/usage/glance.ts";
import { NO_USAGE } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { formatUpcoming, MINUTE } from "../../core/time.ts";
import { formatWindow, latestOpening, nextOpening } from "./calendar.ts";
import type { NightConfig } from "./config.ts";
import type { NightJob } from "./job.ts";
import type { Scene } from "./plan.ts";

/** `queuedBy` is set while catching up: a job added since then did not miss the window. */
export type Timing = { isOpen: boolean; reason: string; queuedBy?: number };

// Ticks come every minute, so a longer silence before the window closed means that the machine was asleep or off.
const ASLEEP_AFTER = 5 * MINUTE;

export function readScene(ctx: Context, config: NightConfig, { accounts, live }: Roster): Scene {
  const usage = glanceAtUsage(ctx);
  const joined = new Map<string | undefined, string[]>();
  const poolsOf = ({ pool = live && poolOf(live) }: NightJob): string[] =>
    joined.getOrInsertComputed(pool, () => {
      const member = accounts.find((account) => poolOf(account) === pool);
      return member ? poolsFor(ctx, member) : [];
    });
  return {
    now: ctx.now(),
    config,
    accounts: accounts.map((account) => ({ account, usage: usage[account.id] ?? NO_USAGE })),
    poolsOf,
  };
}

export function readTiming(ctx: Context, config: NightConfig): Timing {
  const now = ctx.now();
  const { closesAt } = latestOpening(config, now);
  const window = `the window ${formatWindow(config)}`;
  if (now < closesAt) return { isOpen: true, reason: `${window} is open` };
  if (now < closesAt + config.catchUpMinutes * MINUTE) {
    const awakeAt = readNote<{ at: number }>(ctx, "overnight", "awake")?.at ?? 0;
    if (closesAt - awakeAt > ASLEEP_AFTER)
      return { isOpen: true, reason: `catching up on ${window}`, queuedBy: closesAt };
  }
  return { isOpen: false, reason: `${window} opens at ${formatUpcoming(nextOpening(config, now).opensAt, now)}` };
}

export function noteAwake(ctx: Context, config: NightConfig): void {
  if (ctx.now() < latestOpening(config, ctx.now()).closesAt) writeNote(ctx, "overnight", "awake", { at: ctx.now() });
}

export function jobsInTime(jobs: NightJob[], { isOpen, queuedBy = Infinity }: Timing): NightJob[] {
  return jobs.filter((job) => job.status === "running" || (isOpen && job.createdAt < queuedBy));
}
