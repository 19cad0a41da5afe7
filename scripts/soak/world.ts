// The machine under the soak, and the record of what has happened on it.
import { type Move, readMoves } from "../../lib/accounts/logins/moves.ts";
import { describeError } from "../../lib/core/errors.ts";
import { MINUTE, SECOND } from "../../lib/core/time.ts";
import { within } from "../../lib/core/wait.ts";
import { type Desk, deskWith } from "../../test/features/swap/account-sandbox.ts";
import { AnthropicService } from "../../test/support/anthropic/service.ts";
import { Chance } from "./chance.ts";
import { modelReply } from "./model.ts";
import { Traffic } from "./traffic.ts";

export const ACCOUNTS = ["ann", "bob", "cy", "dee", "eve", "fay"] as const;
export type Name = (typeof ACCOUNTS)[number];

export const INVARIANTS = {
  login: "No login is lost",
  pin: "No request goes out on the wrong pinned account",
  wake: "No wake loops",
  block: "No account is blocked for another's limit",
  session: "Every session keeps answering",
  subagent: "Every subagent finishes",
  tidy: "Nothing fails or is left behind",
};
export type Invariant = keyof typeof INVARIANTS;

export const WAKES_PER_HOUR = 30;

/** The client renews a token that has less than this left. */
export const RENEWAL_MARGIN = 5 * MINUTE;

export class World {
  readonly traffic: Traffic;
  readonly violations = new Map<Invariant, Set<string>>();
  readonly caps: { name: Name; resetsAt: number }[] = [];
  /** What each SIGKILL hit. One that came too late is not counted. */
  readonly kills: string[] = [];
  /** For each pinned session and subagent, by session id, the accounts that the kit has said it runs on. */
  readonly pins = new Map<string, { who: string; accounts: Set<string> }>();
  subagentsFinished = 0;
  isStormy = true;
  private readonly calm = Promise.withResolvers<void>();

  constructor(
    readonly desk: Desk<Name>,
    private readonly seed: number,
  ) {
    this.traffic = new Traffic(desk.service);
  }

  chance(actor: string): Chance {
    return new Chance(`${this.seed} ${actor}`);
  }

  violate(invariant: Invariant, detail: string): void {
    this.violations.set(invariant, (this.violations.get(invariant) ?? new Set<string>()).add(detail));
  }

  /** Runs `work`, and counts its failure against the invariant. */
  async expecting(invariant: Invariant, who: string, work: () => Promise<unknown>): Promise<void> {
    await work().catch((error) => this.violate(invariant, `${who}: ${describeError(error)}`));
  }

  /** Repeats `step` until the storm ends. */
  async repeat(step: () => Promise<void>): Promise<void> {
    while (this.isStormy) await step();
  }

  /** Waits that long, or until the storm ends. */
  async pause(waitMs: number): Promise<void> {
    await within(this.calm.promise, waitMs);
  }

  endStorm(): void {
    this.isStormy = false;
    this.calm.resolve();
  }

  /** The changes of the live account. */
  switches(): Move[] {
    return readMoves(this.desk.ctx).filter(({ subject, trigger }) => subject === undefined && trigger !== "login");
  }
}

export async function createWorld(seed: number): Promise<World> {
  const service = new AnthropicService();
  service.script = modelReply;
  service.tokens.accessLifeMs = RENEWAL_MARGIN + 20 * SECOND;
  const seats = Object.fromEntries(ACCOUNTS.map((name) => [name, {}])) as Record<Name, object>;
  const desk = await deskWith(seats, { service });
  desk.own(service);
  await desk.succeed(["overkit", "install"]);
  await desk.succeed(["overkit", "config", "set", "swap.wakesPerHour", String(WAKES_PER_HOUR)]);
  await desk.succeed(["ccherd", "config", "max-wait-minutes", "2"]);
  return new World(desk, seed);
}
