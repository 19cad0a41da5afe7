// The machine under the soak, and the record of what has happened on it.
import { realpathSync } from "node:fs";
import { type Move, readMoves } from "../../lib/accounts/logins/moves.ts";
import { describeError } from "../../lib/core/errors.ts";
import { HOUR, MINUTE, SECOND } from "../../lib/core/time.ts";
import { within } from "../../lib/core/wait.ts";
import { type AccountSandbox, boxWith } from "../../test/features/swap/account-sandbox.ts";
import type { AccountOptions } from "../../test/support/anthropic/account.ts";
import { AnthropicService } from "../../test/support/anthropic/service.ts";
import { logInToCodex, setUpCodex, signInAs } from "../../test/support/codex.ts";
import { trustFolder } from "../../test/support/logins.ts";
import type { OpenAiService } from "../../test/support/openai/service.ts";
import { Chance } from "./chance.ts";
import { speedUpKeychain } from "./keychain.ts";
import { codexReply, modelReply } from "./model.ts";
import { ACCOUNTS, FOLDERS, isTeam, type Name, RESERVES } from "./places.ts";
import { Traffic } from "./traffic.ts";

export const INVARIANTS = {
  login: "No login is lost",
  pin: "No request goes out on the wrong pinned account",
  pool: "No prompt leaves its pool",
  reserve: "Unattended work never touches the reserve",
  menu: "No session ends at the limit menu while an account has room",
  wake: "No wake loops",
  block: "No account is blocked for another's limit",
  session: "Every session keeps answering",
  subagent: "Every subagent finishes",
  night: "Every night job finishes",
  tidy: "Nothing fails or is left behind",
};
export type Invariant = keyof typeof INVARIANTS;

export const WAKES_PER_HOUR = 30;

/** The client renews a token that has less than this left. */
export const RENEWAL_MARGIN = 5 * MINUTE;

const ALL_DAY = `[window]
start = "00:00"
end = "00:00"
[limits]
start_max_utilization = 90
`;

export class World {
  readonly traffic: Traffic;
  readonly violations = new Map<Invariant, Set<string>>();
  readonly caps: { name: Name; resetsAt: number; isLong?: boolean }[] = [];
  /** What each SIGKILL hit. One that came too late is not counted. */
  readonly kills: string[] = [];
  /** For each pinned session and subagent, by session id, the accounts that overkit has said it runs on. */
  readonly pins = new Map<string, { who: string; accounts: Set<string> }>();
  subagentsFinished = 0;
  nightJobsFinished = 0;
  pauses = 0;
  /** Whether a limit is in force whose reset is far enough away for the client to open its menu. */
  hasLongCap = false;
  isStormy = true;
  private readonly calm = Promise.withResolvers<void>();

  constructor(
    readonly box: AccountSandbox<Name>,
    readonly openAi: OpenAiService,
    private readonly seed: number,
  ) {
    this.traffic = new Traffic(box.service);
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
    return readMoves(this.box.ctx).filter(({ subject, trigger }) => subject === undefined && trigger !== "login");
  }
}

export async function createWorld(seed: number, mac: boolean): Promise<World> {
  const service = new AnthropicService();
  service.script = modelReply;
  service.tokens.accessLifeMs = RENEWAL_MARGIN + 20 * SECOND;
  const seats = Object.fromEntries(ACCOUNTS.map((name) => [name, seatOf(name)])) as Record<Name, AccountOptions>;
  // The client retries as often as it does for users.
  const box = await boxWith(seats, { service, mac, env: { CLAUDE_CODE_MAX_RETRIES: "10" } });
  box.own(service);
  const openAi = setUpCodex(box);
  openAi.script = codexReply;
  logInToCodex(box, openAi, "primary");
  await box.succeed(["overkit", "install", "--codex"]);
  await box.succeed(["codex-swap", "add", "side", "--login", "--", ...signInAs(openAi, "side")]);
  for (const [folder, account] of Object.entries(FOLDERS)) {
    box.write(`${folder}/README.md`, "");
    trustFolder(box, folder);
    if (account) await box.succeed(["cswap", "map", account, box.path(folder)]);
  }
  for (const [name, share] of Object.entries(RESERVES)) await box.succeed(["cswap", "reserve", name, String(share)]);
  box.write(".overnight/config.toml", ALL_DAY);
  await box.succeed(["overkit", "config", "set", "swap.wakesPerHour", String(WAKES_PER_HOUR)]);
  await box.succeed(["ccherd", "config", "max-wait-minutes", "2"]);
  for (const client of ["claude", "codex"]) lowerPriority(box, client);
  if (mac) speedUpKeychain(box);
  return new World(box, openAi, seed);
}

// The clients alone can keep two cores busy, and the switches, which set the length of a run, would wait behind them.
function lowerPriority({ tools }: AccountSandbox<Name>, client: string): void {
  tools.standIn(client, `exec nice -n 5 '${realpathSync(tools.path(client))}' "$@"`);
}

// An account with a reserve has quota that is about to expire, so it would be the first choice of unattended work.
function seatOf(name: Name): AccountOptions {
  if (isTeam(name)) return { plan: "teamPremium", organization: "Acme" };
  const share = RESERVES[name];
  return share ? { usage: { week: { percent: Math.max(1, 101 - share), resetsAt: Date.now() + 6 * HOUR } } } : {};
}
