import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { logFailure, quietly, redactSecrets } from "../../core/failures.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { dayOf, formatDuration, hasElapsed, isAhead, MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import type { Chore } from "./table.ts";

export type Outcome = { chore: string; error?: string };

// Schedulers fire a little early or late, which must not halve the rate of a chore that is due on every tick.
const SLACK = 15 * SECOND;
const LONGEST_CHORE = 5 * MINUTE;
const TURN_WAIT = MINUTE;

/** Runs those of the chores that are due, or all of them if forced. Returns nothing while another tick is running. */
export async function runChores(ctx: Context, chores: Chore[], force = false): Promise<Outcome[] | undefined> {
  using turn = await acquireMutex(ctx, "tick", force ? TURN_WAIT : 0);
  if (!turn) return undefined;
  const started = readNote<Record<string, number>>(ctx, "tick", "chores") ?? {};
  await reportClockSetBack(ctx, Math.max(0, ...chores.map(({ name }) => started[name] ?? 0)));
  const outcomes: Outcome[] = [];
  for (const chore of chores) {
    if (!force && !hasElapsed(started[chore.name] ?? 0, chore.period - SLACK, ctx.now())) continue;
    // Noted first, so that a chore that kills the process does not starve the later ones.
    started[chore.name] = ctx.now();
    await quietly(ctx, "tick", () => writeNote(ctx, "tick", "chores", started));
    outcomes.push(await runChore(ctx, chore));
  }
  return outcomes;
}

// A clock that jumps ahead looks just like a machine that has slept.
async function reportClockSetBack(ctx: Context, lastSeen: number): Promise<void> {
  if (!isAhead(lastSeen, ctx.now())) return;
  const message = `The clock went back by ${formatDuration(lastSeen - ctx.now())}, to ${dayOf(ctx.now())}.`;
  await logFailure(ctx, "clock", new KitError("ConfigError", message, "If that date is wrong, set the clock."));
}

async function runChore(ctx: Context, chore: Chore): Promise<Outcome> {
  try {
    const work = chore.load().then((module) => module.default(ctx));
    const outcome = await within(
      work.then(() => ({ chore: chore.name })),
      LONGEST_CHORE,
    );
    if (!outcome) throw new Error(`It did not finish in ${formatDuration(LONGEST_CHORE)}.`);
    return outcome;
  } catch (error) {
    await logFailure(ctx, `tick ${chore.name}`, error);
    return { chore: chore.name, error: redactSecrets(describeError(error)) };
  }
}
