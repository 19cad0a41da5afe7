// Which job goes to which account now, and why the others wait. Pure, so `status` says what a batch would do.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import type { Need, Obstacle } from "../../accounts/routing/choose.ts";
import { obstacleOf } from "../../accounts/routing/choose.ts";
import type { Metered } from "../../accounts/usage/record.ts";
import { dayOf, formatClock } from "../../core/time.ts";
import { placeRun } from "../../services/runner/placement.ts";
import type { NightConfig } from "./config.ts";
import type { NightJob } from "./job.ts";

export type Scene = {
  now: number;
  config: NightConfig;
  accounts: Metered[];
  /** The pools that a job may run in. */
  poolsOf(job: NightJob): string[];
  /** Ignore the thresholds and pauses. A limit that the server enforces still counts. */
  isForced?: boolean;
  /** The ids of accounts that have a job now. */
  busy?: string[];
  /** The ids of accounts that have passed the start threshold in this batch. */
  underWay?: string[];
  /** Whether this batch has already found that the account cannot take the job. */
  isRuledOut?(job: NightJob, account: Account): boolean;
};

export type Placement = { job: NightJob; account?: Account; reason: string };

// Routing passes over an account that is at a ceiling, and two of the settings allow exactly their figure.
const JUST_ABOVE = 0.001;

/** `jobs` are the open ones, in order. Each queued one gets a placement, and no account gets two. */
export function planJobs(jobs: NightJob[], scene: Scene): Placement[] {
  const busy = new Set(scene.busy);
  const ids = new Set(jobs.map(({ id }) => id));
  const conversations = new Set(jobs.filter(({ status }) => status === "running").map(({ sessionId }) => sessionId));
  return jobs
    .filter(({ status }) => status === "queued")
    .map((job) => {
      const follows = conversations.has(job.sessionId) || ids.has(job.parent ?? "");
      const reason = follows ? "follows a job that has not finished" : delayOf(job, scene);
      const placement = reason ? { job, reason } : place(job, scene, busy);
      if (placement.account) {
        busy.add(placement.account.id);
        conversations.add(job.sessionId);
      }
      return placement;
    });
}

export function delayOf(job: NightJob, { now, isForced }: Pick<Scene, "now" | "isForced">): string | undefined {
  if (job.after && job.after > dayOf(now)) return `not before ${job.after}`;
  if (job.pausedUntil && job.pausedUntil > now && !isForced) return `next try at ${formatClock(job.pausedUntil, now)}`;
  return undefined;
}

/** What keeps the account from the job, under the thresholds for a first job or for a further one. */
export function thresholdObstacle(job: NightJob, candidate: Metered, scene: Scene): Obstacle | undefined {
  const { startMax, stopAt, weeklyMax } = scene.config;
  const fiveHour = scene.underWay?.includes(candidate.account.id) ? stopAt : Math.min(stopAt, startMax + JUST_ABOVE);
  const weekly = Math.min(100, weeklyMax + JUST_ABOVE);
  const ceilings = scene.isForced ? undefined : { five_hour: fiveHour, weekly, model: weekly };
  return obstacleOf(candidate, { ...needOf(job, scene), ceilings });
}

function place(job: NightJob, scene: Scene, busy: Set<string>): Placement {
  const allowed = scene.accounts.filter(({ account }) => account.id === (job.accountId ?? account.id));
  if (allowed.length === 0) {
    return { job, reason: job.accountId ? "its account has been removed" : "no account is registered. Run: cswap add" };
  }
  const obstacles = allowed.map((candidate) => {
    const isRuledOut = scene.isRuledOut?.(job, candidate.account);
    return thresholdObstacle(job, candidate, scene)?.reason ?? (isRuledOut ? "could not take it" : undefined);
  });
  const able = allowed.filter((_, index) => !obstacles[index]);
  if (able.length === 0) {
    return {
      job,
      reason: allowed.map(({ account }, index) => `${accountName(account)}: ${obstacles[index]}`).join("; "),
    };
  }
  const free = able.filter(({ account }) => !busy.has(account.id));
  const choice = placeRun(free, needOf(job, scene));
  return choice.account ? { job, ...choice } : { job, reason: "next, once an account is free" };
}

function needOf(job: NightJob, scene: Scene): Need {
  return {
    now: scene.now,
    model: job.model ?? scene.config.model,
    pools: job.accountId ? undefined : scene.poolsOf(job),
  };
}
