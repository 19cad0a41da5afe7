// Which job goes to which account now, and why the others wait. `status` and a batch use the same plan.

import { readForecast } from "../../accounts/forecast/read.ts";
import { type Account, runAccountName } from "../../accounts/logins/account.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { poolOf, poolsFor } from "../../accounts/routing/pools.ts";
import { type Metered, withUsage } from "../../accounts/usage/record.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { joined } from "../../core/text.ts";
import { dayOf, formatClock, formatUpcoming, MINUTE } from "../../core/time.ts";
import { placeRun } from "../../services/runner/placement.ts";
import { formatWindow, latestOpening, nextOpening } from "./calendar.ts";
import { type ClientRules, mayRun, readClientRules, whyNoAccount } from "./clients.ts";
import type { NightConfig } from "./config.ts";
import { type NightJob, shortId } from "./job.ts";
import { type Limits, limitReached, needOf } from "./limits.ts";
import { openJobs } from "./queue.ts";

export type PlanInput = Limits &
  Partial<ClientRules> & {
    accounts: Metered[];
    /** The ids of accounts that have a job now. */
    busy?: string[];
    /** Whether this batch has already found that the account cannot take the job. */
    isRuledOut?(job: NightJob, account: Account): boolean;
  };

export type PlannedJob = { job: NightJob; account?: Account; reason: string };

/** `jobs` are the open ones, in order. Each queued one gets a placement, filler last, and no account gets two. */
export function planJobs(jobs: NightJob[], input: PlanInput): PlannedJob[] {
  const busy = new Set(input.busy);
  const ids = new Set(jobs.map(({ id }) => id));
  const conversations = new Set(jobs.filter(({ status }) => status === "running").map(({ sessionId }) => sessionId));
  return jobs
    .filter(({ status }) => status === "queued")
    .sort((one, other) => Number(one.isFiller ?? false) - Number(other.isFiller ?? false))
    .map((job) => {
      const follows = conversations.has(job.sessionId) || ids.has(job.parent ?? "");
      const reason = follows ? "follows a job that has not finished" : delayOf(job, input);
      const placement = reason ? { job, reason } : place(job, input, busy);
      if (placement.account) {
        busy.add(placement.account.id);
        conversations.add(job.sessionId);
      }
      return placement;
    });
}

export function delayOf(job: NightJob, { now, isForced }: Pick<PlanInput, "now" | "isForced">): string | undefined {
  if (job.isHeld) return `follows a job that has not succeeded. To run it anyway: overkit queue retry ${shortId(job)}`;
  if (job.after && job.after > dayOf(now)) return `not before ${job.after}`;
  if (job.pausedUntil && job.pausedUntil > now && !isForced) return `next try at ${formatClock(job.pausedUntil, now)}`;
  return undefined;
}

function place(job: NightJob, input: PlanInput, busy: Set<string>): PlannedJob {
  const allowed = input.accounts.filter(({ account }) => mayRun(job, account, input));
  if (allowed.length === 0) return { job, reason: whyNoAccount(job) };
  const obstacles = allowed.map((candidate) => {
    const isRuledOut = input.isRuledOut?.(job, candidate.account);
    return limitReached(job, candidate, input) ?? (isRuledOut ? "could not take it" : undefined);
  });
  const able = allowed.filter((_, index) => !obstacles[index]);
  if (able.length === 0) {
    const reasons = allowed.map(({ account }, index) => `${runAccountName(account)}: ${obstacles[index]}`);
    return { job, reason: joined(". ", [reasons.join("; "), input.suggestClient?.(job)]) };
  }
  const free = able.filter(({ account }) => !busy.has(account.id));
  const choice = placeRun(free, needOf(job, input));
  return choice.account ? { job, ...choice } : { job, reason: "next, once an account is free" };
}

/** `queuedBy` is set while catching up: a job added since then did not miss the window. */
type Timing = { isOpen: boolean; reason: string; queuedBy?: number };

// Ticks come every minute, so a longer silence before the window closed means that the machine was asleep or off.
const ASLEEP_AFTER = 5 * MINUTE;

export function readPlanInput(
  ctx: Context,
  config: NightConfig,
  { accounts, live }: Roster,
  jobs: NightJob[],
): PlanInput {
  const rules = readClientRules(ctx);
  const others = new Map(jobs.flatMap(rules.otherAccounts).map((account) => [account.id, account]));
  const known = new Map<string | undefined, string[]>();
  const poolsOf = ({ pool = live && poolOf(live) }: NightJob): string[] =>
    known.getOrInsertComputed(pool, () => {
      const member = accounts.find((account) => poolOf(account) === pool);
      return member ? poolsFor(ctx, member) : [];
    });
  return {
    now: ctx.now(),
    config,
    accounts: withUsage(ctx, [...accounts, ...others.values()]),
    outlooks: jobs.length > 0 ? readForecast(ctx) : [],
    poolsOf,
    isCatchingUp: readTiming(ctx, config).queuedBy !== undefined,
    ...rules,
  };
}

export function readTiming(ctx: Context, config: NightConfig): Timing {
  const now = ctx.now();
  const { closesAt } = latestOpening(config, now);
  const window = `the window ${formatWindow(config)}`;
  if (now < closesAt) return { isOpen: true, reason: `${window} is open` };
  if (now < closesAt + config.catchUpMinutes * MINUTE && missedJobs(ctx, config).length > 0)
    return { isOpen: true, reason: `catching up on ${window}`, queuedBy: closesAt };
  return { isOpen: false, reason: `${window} opens at ${formatUpcoming(nextOpening(config, now).opensAt, now)}` };
}

/** The jobs that were due in the last window, if that has closed while the machine was asleep or off. */
export function missedJobs(ctx: Context, config: NightConfig): NightJob[] {
  const { closesAt } = latestOpening(config, ctx.now());
  const awakeAt = readNote<{ at: number }>(ctx, "overnight", "awake")?.at ?? 0;
  if (ctx.now() < closesAt || closesAt - awakeAt <= ASLEEP_AFTER) return [];
  return openJobs(ctx).filter((job) => job.createdAt < closesAt && !delayOf(job, { now: closesAt, isForced: true }));
}

export function noteAwake(ctx: Context, config: NightConfig): void {
  if (ctx.now() < latestOpening(config, ctx.now()).closesAt) writeNote(ctx, "overnight", "awake", { at: ctx.now() });
}

export function jobsInTime(jobs: NightJob[], { isOpen, queuedBy = Infinity }: Timing): NightJob[] {
  return jobs.filter((job) => job.status === "running" || (isOpen && job.createdAt < queuedBy));
}
