// A subscription as its vendor keeps it, and the little of it that overkit gets to see.
import type { Account } from "../../../lib/accounts/logins/account.ts";
import type { Reading } from "../../../lib/accounts/usage/readings.ts";
import type { Metered } from "../../../lib/accounts/usage/record.ts";
import type { Window } from "../../../lib/accounts/usage/usage.ts";
import { HOUR, WEEK } from "../../../lib/core/time.ts";

const PLANS = {
  Pro: { week: 1, fiveHour: 0.1, login: { subscription: "pro" } },
  Max: { week: 5, fiveHour: 0.5, login: { subscription: "max", tier: "default_claude_max_5x" } },
  Ultra: { week: 10, fiveHour: Infinity, login: { subscription: "max", tier: "default_claude_max_20x" } },
};

export type PlanName = keyof typeof PLANS;

export class Subscription {
  readonly account: Account;
  readonly week: number;
  readonly readings: Reading[] = [];
  private readonly fiveHour: number;
  private weekUsed = 0;
  private windowUsed = 0;
  private windowEnds = 0;

  constructor(
    name: PlanName,
    number: number,
    private weekEnds: number,
  ) {
    const { week, fiveHour, login } = PLANS[name];
    [this.week, this.fiveHour] = [week, fiveHour];
    this.account = { id: `${number}`, number, kind: "login", login: { presence: "present", ...login } } as Account;
  }

  get room(): number {
    return Math.max(0, Math.min(this.week - this.weekUsed, this.fiveHour - this.windowUsed));
  }

  get fullness(): number {
    return Math.max(this.weekUsed / this.week, this.windowUsed / this.fiveHour);
  }

  /** Returns whether the week has reset. */
  advanceTo(now: number): boolean {
    if (now >= this.windowEnds) this.windowUsed = 0;
    if (now < this.weekEnds) return false;
    this.weekUsed = 0;
    this.weekEnds += WEEK;
    return true;
  }

  /** Returns how much of the work it had room for. */
  serve(work: number, now: number): number {
    const served = Math.min(work, this.room);
    if (served > 0 && now >= this.windowEnds) this.windowEnds = now + 5 * HOUR;
    this.weekUsed += served;
    this.windowUsed += served;
    return served;
  }

  /** Keeps a reading if the weekly meter has changed, as overkit does. */
  read(at: number, isUnattended: boolean): void {
    const [last, percent] = [this.readings.at(-1), meter(this.weekUsed, this.week)];
    if (last?.percent === percent && last.resetsAt === this.weekEnds) return;
    this.readings.push({ at, percent, resetsAt: this.weekEnds, isUnattended });
  }

  metered(readAt: number): Metered {
    const windows: Window[] = [
      { kind: "weekly", percent: meter(this.weekUsed, this.week), resetsAt: this.weekEnds, readAt },
    ];
    if (Number.isFinite(this.fiveHour)) {
      const resetsAt = this.windowEnds > readAt ? this.windowEnds : undefined;
      windows.push({ kind: "five_hour", percent: meter(this.windowUsed, this.fiveHour), resetsAt, readAt });
    }
    return { account: this.account, usage: { windows, blocks: [] } };
  }
}

// Meters show whole percentages.
function meter(used: number, size: number): number {
  return Math.floor((100 * used) / size + 1e-9);
}
