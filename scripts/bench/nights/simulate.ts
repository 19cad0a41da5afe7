// Plays one person's weeks with and without a night queue that never runs dry. The queue is run by overkit's own
// forecast and planner with the default settings, which see only the meters and never the demand.
import { forecast, type Outlook } from "../../../lib/accounts/forecast/forecast.ts";
import { HISTORY } from "../../../lib/accounts/forecast/habits.ts";
import { HOUR } from "../../../lib/core/time.ts";
import { latestOpening } from "../../../lib/features/overnight/calendar.ts";
import { DEFAULT_CONFIG } from "../../../lib/features/overnight/config.ts";
import type { NightJob } from "../../../lib/features/overnight/job.ts";
import { planJobs } from "../../../lib/features/overnight/plan.ts";
import { drawDemand, type Routine, randomFrom, STEPS_A_WEEK, STEPS_AN_HOUR } from "./person.ts";
import { type PlanName, Subscription } from "./plan.ts";

/** Weeks are counted from 0. overkit is installed at the start of `installed`, and its queue is filled at `from`. */
export type Scenario = { routine: Routine; installed: number; from: number; until: number };

/** `load` is the person's demand as a share of all the plans' weekly quota. */
export type SetUp = { plans: PlanName[]; load: number };

/** In percent: of daytime work, and of all the quota that the plans gave. */
export type Outcome = { blocked: number; expired: number };

const START = new Date(2027, 3, 5).getTime();
const STEP = HOUR / STEPS_AN_HOUR;
const WEEKS_DRAWN = 13;
const HOURS_FOR_A_JOB_TO_USE_A_WEEK = 15;

export function simulate({ plans, load }: SetUp, scenario: Scenario, seed: number, hasQueue: boolean): Outcome {
  const random = randomFrom(seed);
  const all = plans.map(
    (name, index) => new Subscription(name, index + 1, START + Math.ceil(random() * STEPS_A_WEEK) * STEP),
  );
  const capacity = all.reduce((sum, { week }) => sum + week, 0);
  const demand = drawDemand(random, scenario.routine, WEEKS_DRAWN, load * capacity);
  const queue = new Queue(all);
  let live = all[0] as Subscription;
  let [asked, blocked, used] = [0, 0, 0];
  for (let step = 0; step < scenario.until * STEPS_A_WEEK; step++) {
    const [now, week, wanted] = [START + step * STEP, step / STEPS_A_WEEK, demand[step] ?? 0];
    const hasReset = all.filter((one) => one.advanceTo(now)).length > 0;
    // Work stays on one account until that is full, and then moves to the emptiest.
    let left = wanted - live.serve(wanted, now);
    for (const next of left > 0 ? all.toSorted((one, other) => one.fullness - other.fullness) : []) {
      if (left <= 0 || next.room <= 1e-9) continue;
      live = next;
      left -= live.serve(left, now);
    }
    if (hasQueue && week >= scenario.installed) for (const one of all) one.read(now, false);
    if (week < scenario.from) continue;
    asked += wanted;
    blocked += left;
    used += wanted - left + (hasQueue ? queue.run(now, hasReset) : 0);
  }
  return {
    blocked: (100 * blocked) / asked,
    expired: 100 - (100 * used) / capacity / (scenario.until - scenario.from),
  };
}

class Queue {
  private readonly jobs: NightJob[];
  private outlooks: Outlook[] = [];
  private forecastAt = 0;
  private isOpen = false;
  private underWay: string[] = [];

  constructor(private readonly all: Subscription[]) {
    this.jobs = all.map((_, index) => ({ id: `${index}`, sessionId: `${index}`, status: "queued" }) as NightJob);
  }

  /** One step of the night. Returns the quota that jobs used in it. */
  run(now: number, hasReset: boolean): number {
    const { all, underWay } = this;
    if (now % (HOUR / 4) === 0) this.isOpen = now < latestOpening(DEFAULT_CONFIG, now).closesAt;
    // To save time, an idle queue is looked at only once an hour.
    if (!this.isOpen || (underWay.length === 0 && !hasReset && now % HOUR !== START % HOUR)) {
      this.underWay = [];
      return 0;
    }
    const accounts = all.map((one) => one.metered(now));
    // overkit forecasts at every reading. To save time, the reserves are kept for three hours here.
    if (hasReset || now - this.forecastAt >= HOUR * 3) {
      const readingsOf = ({ number }: { number: number }) =>
        all[number - 1]?.readings.filter(({ at }) => at > now - HISTORY) ?? [];
      [this.outlooks, this.forecastAt] = [forecast({ now, supplies: [accounts], readingsOf }), now];
    }
    for (const allowance of this.outlooks.flatMap(({ allowances }) => allowances))
      allowance.spare = 100 - (all[allowance.account.number - 1]?.readings.at(-1)?.percent ?? 0) - allowance.reserve;
    const input = {
      now,
      config: DEFAULT_CONFIG,
      accounts,
      outlooks: this.outlooks,
      underWay,
      poolsOf: () => ["personal"],
    };
    const placed = planJobs(this.jobs, input).flatMap(({ account }) => all.filter((one) => one.account === account));
    // A batch ends when no job can go on, and the next one starts from the start threshold again.
    this.underWay = placed.length > 0 ? [...new Set([...underWay, ...placed.map(({ account }) => account.id)])] : [];
    let used = 0;
    for (const one of placed) {
      used += one.serve(one.week / HOURS_FOR_A_JOB_TO_USE_A_WEEK / STEPS_AN_HOUR, now);
      one.read(now, true);
    }
    return used;
  }
}
