import { PLANS, type Plan, type PlanFacts } from "./plans.ts";

export type ModelFamily = "Fable" | "Opus" | "Sonnet";
export type Limit = "fiveHour" | "week" | ModelFamily;
export type Failure = "slowdown" | "serverError" | "overloaded";

/** A meter at 100 refuses requests, and so does one marked `refuses`. Past `resetsAt` (in ms) it is empty. */
export type Meter = { percent: number; resetsAt: number; refuses?: boolean };

export type AccountOptions = {
  /** Default: `<name>@example.com`. Accounts with one email are one person in several organizations. */
  email?: string;
  /** Default: `max`. */
  plan?: Plan;
  /** Accounts that give the same name share an organization. Default: one of its own. */
  organization?: string;
  usage?: Usage;
};

/** A number is the percent used, with the reset time left as it is. */
export type Usage = Partial<Record<Limit, number | Partial<Meter>>>;

const HOUR_MS = 3_600_000;

/** One seat at the stand-in service. Tests change its fields at any time. */
export class Account {
  readonly email: string;
  readonly plan: PlanFacts;
  readonly accountUuid: string;
  readonly organizationName: string;
  readonly organizationUuid: string;
  readonly meters: Partial<Record<Limit, Meter>> = {};
  /** Paid usage past the limits, in cents. While some is left a capped account is still served. */
  extraUsage?: { used: number; limit: number | null };
  /** How every model request fails while this is set. */
  failure?: Failure;
  /** Whether the usage endpoint answers 429. */
  usageThrottled = false;

  constructor(
    readonly name: string,
    options: AccountOptions = {},
    private readonly openedAt = Date.now(),
  ) {
    this.email = options.email ?? `${name}@example.com`;
    this.plan = PLANS[options.plan ?? "max"];
    this.accountUuid = uuidFor(this.email);
    this.organizationName = options.organization ?? `${this.email}'s Organization`;
    this.organizationUuid = uuidFor(this.organizationName);
    this.setUsage({ ...(this.plan.size.fiveHour ? { fiveHour: 10 } : {}), week: 20, ...options.usage });
  }

  get hasCredits(): boolean {
    return this.extraUsage !== undefined && this.extraUsage.used < (this.extraUsage.limit ?? Infinity);
  }

  /** A new 5-hour window resets in 3 hours and a new weekly one in 3 days, unless told. */
  setUsage(usage: Usage): void {
    for (const [limit, change] of Object.entries(usage) as [Limit, Usage[Limit]][]) {
      const hours = limit === "fiveHour" ? 3 : 72;
      const start = this.meters[limit] ? Date.now() : this.openedAt;
      const { percent = 0, resetsAt = Math.floor(start / 1000) * 1000 + hours * HOUR_MS } = this.openMeter(limit) ?? {};
      this.meters[limit] = { percent, resetsAt, ...(typeof change === "number" ? { percent: change } : change) };
    }
  }

  /** Uses a limit up. With a `percent` below 100 the meter disagrees with the refusals. `setUsage` lifts it. */
  cap(limit: Limit = "fiveHour", meter: Partial<Meter> = {}): void {
    this.setUsage({ [limit]: { percent: 100, refuses: true, ...meter } });
  }

  /** Moves the meters that count this model by `cost`, in percent of a Pro's 5-hour window. */
  spend(model: string, cost: number): void {
    const { fiveHour, week } = this.plan.size;
    const sizes = { fiveHour, week, Fable: week / 2, Opus: week, Sonnet: week };
    for (const limit of limitsOn(model)) {
      const size = sizes[limit];
      if (!size || !this.meters[limit]) continue;
      const meter = this.openMeter(limit);
      this.setUsage({ [limit]: { ...meter, percent: Math.min(100, (meter?.percent ?? 0) + cost / size) } });
    }
  }

  openMeter(limit: Limit): Meter | undefined {
    const meter = this.meters[limit];
    return meter && meter.resetsAt > Date.now() ? meter : undefined;
  }

  /** The limit that stops a request for this model, if any does. */
  exhaustedLimit(model: string): Limit | undefined {
    const isLeftOut = (limit: Limit): boolean => limit === "Fable" && !this.plan.includesFable;
    return limitsOn(model).find((limit) => isLeftOut(limit) || isExhausted(this.openMeter(limit)));
  }
}

export function isExhausted(meter: Meter | undefined): boolean {
  return meter !== undefined && (meter.refuses === true || meter.percent >= 100);
}

function limitsOn(model: string): Limit[] {
  const families = (["Fable", "Opus", "Sonnet"] as const).filter((family) => model.includes(family.toLowerCase()));
  return ["week", "fiveHour", ...families];
}

function uuidFor(name: string): string {
  return Bun.randomUUIDv5(name, "url");
}
