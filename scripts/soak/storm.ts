// What is done to the machine while the sessions work: switches, caps, rotations and kills.
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { DAY, SECOND } from "../../lib/core/time.ts";
import type { Limit } from "../../test/support/anthropic/account.ts";
import type { Chance } from "./chance.ts";
import { modelReply } from "./model.ts";
import { ACCOUNTS, type Name, PERSONAL, RESERVES, UNPINNED } from "./places.ts";
import { RENEWAL_MARGIN, type World } from "./world.ts";

const LIMITS: Limit[] = ["fiveHour", "fiveHour", "week", "Opus", "Sonnet"];
const KILLED = 137;

/** Bursts of switches, some of them at once, with lulls in which a refusal can be traced to its account. */
export async function keepSwitching(world: World): Promise<void> {
  const chance = world.chance("switches");
  const switchOnce = commandRunner(world, chance);
  await world.repeat(async () => {
    for (let left = chance.between(4, 40); left > 0 && world.isStormy; left--) {
      const { live } = readRoster(world.box.ctx);
      const others = PERSONAL.filter((name) => name !== live?.alias);
      const targets = Array.from({ length: chance.pick([1, 1, 3]) }, () => chance.pick(others));
      await Promise.all(targets.map((name) => switchOnce(["cswap", "switch", name], chance.oneIn(6))));
    }
    await world.pause(chance.between(0, 7 * SECOND));
  });
}

export async function keepRunningChores(world: World): Promise<void> {
  const { box } = world;
  const chance = world.chance("chores");
  const [list, tick, probe] = [1, 2, 3].map(() => commandRunner(world, chance)) as [Runner, Runner, Runner];
  await world.repeat(async () => {
    const name = chance.pick(ACCOUNTS);
    // overkit would otherwise probe an account only every three minutes.
    box.ageProbe(name);
    const chores = [
      (isDoomed: boolean) => list(["cswap", "list"], isDoomed),
      (isDoomed: boolean) => tick(["overkit", "tick", "keepalive", "login-warnings"], isDoomed),
      (isDoomed: boolean) =>
        probe(["cswap", "--worker", "probe", JSON.stringify([[box.account(name).id], 0])], isDoomed),
    ];
    await chance.pick(chores)(chance.oneIn(2));
    await world.pause(chance.between(0, 3 * SECOND));
  });
}

/** Each cap falls on an account that has just answered with a tool call, so someone meets it in mid-task. */
export async function keepCapping(world: World): Promise<void> {
  const chance = world.chance("caps");
  let isDue = false;
  let longCap: Promise<void> | undefined;
  world.box.service.script = (request) => {
    const reply = modelReply(request);
    if (!isDue || !reply.tools || !world.isStormy) return reply;
    isDue = false;
    const account = request.account as Name;
    if (UNPINNED.includes(account) && !world.hasLongCap && chance.oneIn(2)) {
      longCap = world.expecting("tidy", "A long cap", () => capForDays(world, account, () => world.pause(15 * SECOND)));
      return reply;
    }
    for (const name of chance.oneIn(25) ? ACCOUNTS : [account]) {
      // A reset would empty the week, and so take the account out of its reserve.
      cap(world, name, RESERVES[name] ? "fiveHour" : chance.pick(LIMITS), chance.between(4, 14) * SECOND);
    }
    return reply;
  };
  await world.repeat(async () => {
    isDue = true;
    await world.pause(chance.between(0, 5 * SECOND));
  });
  await longCap;
}

/** A limit that ends in days, at which the client would open its menu. It is lifted after `meanwhile`. */
export async function capForDays(world: World, name: Name, meanwhile: () => Promise<unknown>): Promise<void> {
  const { box } = world;
  const resetsAt = Math.ceil((Date.now() + 3 * DAY) / SECOND) * SECOND;
  world.hasLongCap = true;
  box.seats[name].cap("week", { resetsAt });
  world.caps.push({ name, resetsAt, isLong: true });
  await meanwhile();
  box.seats[name].setUsage({ week: 20 });
  // Refusals that were on their way would block the account again.
  await Bun.sleep(5 * SECOND);
  box.recordUsage(name);
  await box.succeed(["cswap", "unblock", name]);
  world.hasLongCap = false;
}

export function cap(world: World, name: Name, limit: Limit, lastsMs: number): void {
  const seat = world.box.seats[name];
  if (seat.openMeter(limit)?.refuses) return;
  let resetsAt = Math.ceil((Date.now() + lastsMs) / SECOND) * SECOND;
  // No two caps share a reset, so that a block shows which one it came from.
  while (world.caps.some((other) => other.resetsAt === resetsAt)) resetsAt += SECOND;
  seat.cap(limit, { resetsAt });
  world.caps.push({ name, resetsAt });
}

/** Tokens fall due within seconds, so the clients themselves rotate them, and the service is slow to answer. */
export async function keepRotating(world: World): Promise<void> {
  const { service } = world.box;
  const chance = world.chance("rotations");
  await world.repeat(async () => {
    service.tokens.accessLifeMs = RENEWAL_MARGIN + chance.between(5, 60) * SECOND;
    service.delaysMs.refresh = chance.oneIn(15) ? 4000 : chance.pick([0, 0, 100, 400, 1500]);
    service.delaysMs.turn = chance.pick([0, 0, 200, 1200]);
    await world.pause(SECOND);
  });
  service.tokens.accessLifeMs = 12 * RENEWAL_MARGIN;
  Object.assign(service.delaysMs, { refresh: 0, turn: 0 });
}

type Runner = (argv: string[], isDoomed: boolean) => Promise<void>;

// A doomed run is killed at some point of the time that the last whole run took, whatever the machine's speed.
export function commandRunner(world: World, chance: Chance): Runner {
  let usualMs = 100;
  return async (argv, isDoomed) => {
    const command = argv.slice(0, 2).join(" ");
    const killAfter = (usualMs * chance.between(20, 100)) / 100;
    const startedAt = performance.now();
    const running = world.box.start(argv);
    running.closeInput();
    using _fuse = isDoomed ? setTimeout(() => running.kill("SIGKILL"), killAfter) : undefined;
    const { code, stdout, stderr } = await running.result(120 * SECOND);
    if (code === KILLED) world.kills.push(command);
    else if (code === 0) usualMs = performance.now() - startedAt;
    else world.violate("tidy", `${argv.join(" ")} ended with ${code}: ${(stderr || stdout).trim()}`);
  };
}
