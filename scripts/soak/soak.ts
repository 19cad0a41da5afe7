// One run: a storm, a spell with every account capped, and a calm in which everything must work again.
import { SECOND } from "../../lib/core/time.ts";
import { pollFor } from "../../lib/core/wait.ts";
import {
  checkBlocks,
  checkCodexLogins,
  checkLogins,
  checkNoFalseDeath,
  checkPins,
  checkPools,
  checkReserves,
  checkTidiness,
  checkWakes,
} from "./checks.ts";
import { keepTroublingCodex } from "./codex.ts";
import { keepKillingHooks, wrapHooks } from "./hook-kills.ts";
import { keepRunningNights } from "./night.ts";
import { ACCOUNTS } from "./places.ts";
import { keepStraying, openSessions, type Session } from "./sessions.ts";
import { cap, capForDays, keepCapping, keepRotating, keepRunningChores, keepSwitching } from "./storm.ts";
import { type Caller, keepDelegating } from "./subagents.ts";
import type { World } from "./world.ts";

/** The storm lasts for this many switches. Not reaching them in time is a failure. */
export type Bounds = { switches: number; longestMs: number };

const CALLERS: Caller[] = [
  { cwd: "project", client: "claude" },
  { cwd: "employer", client: "claude" },
  { cwd: "project", client: "any" },
  { cwd: "project", client: "codex" },
];
const DROUGHT = 15 * SECOND;

export async function soak(world: World, bounds: Bounds): Promise<Session[]> {
  const { box } = world;
  wrapHooks(world);
  console.error("Opening the sessions");
  const sessions = await openSessions(world);
  const inEach = (work: (session: Session) => Promise<unknown>): Promise<unknown> =>
    Promise.all(sessions.map((session) => world.expecting("session", session.identity.who, () => work(session))));

  const troubles = [
    keepSwitching,
    keepRunningChores,
    keepCapping,
    keepRotating,
    keepKillingHooks,
    keepTroublingCodex,
    keepRunningNights,
    keepStraying,
  ];
  await Promise.all([
    inEach((session) => session.keepPrompting()),
    ...CALLERS.map((caller, slot) => keepDelegating(world, caller, slot)),
    ...troubles.map((trouble) => world.expecting("tidy", trouble.name, () => trouble(world))),
    watchStorm(world, sessions, bounds),
  ]);

  console.error("Capping every account");
  for (const name of ACCOUNTS) cap(world, name, "fiveHour", DROUGHT);
  await inEach((session) => session.prompt());
  await Bun.sleep(
    Math.max(0, ...world.caps.map(({ resetsAt, isLong }) => (isLong ? 0 : resetsAt + SECOND - Date.now()))),
  );

  console.error("Checking that everything still works, with the live account capped for days");
  await world.expecting("tidy", "The last limit", async () => {
    await box.succeed(["cswap", "switch", "bob"]);
    await capForDays(world, "bob", () => inEach((session) => session.expectReport()));
  });
  await inEach((session) => session.close());
  // Detached probes may still be renewing a login.
  await pollFor(() => Date.now() - (world.traffic.all().at(-1)?.at ?? 0) > 3 * SECOND || undefined, 30 * SECOND);
  await world.expecting("tidy", "The last repair", () => box.succeed(["cswap", "list", "--cached"]));
  const checks = [
    checkLogins,
    checkCodexLogins,
    checkNoFalseDeath,
    checkPins,
    checkPools,
    checkReserves,
    checkTidiness,
  ];
  for (const check of checks) check(world);
  for (const session of sessions) checkWakes(world, session);
  return sessions;
}

async function watchStorm(world: World, sessions: Session[], { switches, longestMs }: Bounds): Promise<void> {
  const deadline = Date.now() + longestMs;
  for (let second = 0; world.isStormy; second++) {
    const made = world.switches().length;
    checkBlocks(world);
    for (const session of sessions) session.checkMenu();
    if (second % 15 === 0) console.error(`${made} of ${switches} switches`);
    const isLate = made < switches && Date.now() > deadline;
    if (isLate) world.violate("tidy", `Time ran out after ${made} of ${switches} switches.`);
    if (isLate || made >= switches) world.endStorm();
    await world.pause(SECOND);
  }
}
