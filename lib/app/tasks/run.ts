// Periodic background work. The tick, the statusline and the dashboard each have a list of tasks and run it here.
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { logFailure, quietly, redactSecrets } from "../../core/failures.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { dayOf, formatDuration, hasElapsed, isAhead, MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";

export type Task = {
  name: string;
  /** The least time from one start to the next, whether or not the task succeeded. */
  period: number;
  run(ctx: Context): unknown;
};

/** Each list has its own periods, so start times are kept apart. */
type TaskList = "tick" | "statusline" | "dashboard";

export type TaskResult = { name: string; error?: string };

// Schedulers fire a little early or late, which must not halve the rate of a task that is due on every tick.
const SLACK = 15 * SECOND;
const TIMEOUT = 5 * MINUTE;

/** Runs the due tasks in order, or all of them with `force`. Returns nothing while another tick is running. */
export async function runTick(ctx: Context, tasks: Task[], force = false): Promise<TaskResult[] | undefined> {
  using lock = await acquireMutex(ctx, "tick", force ? MINUTE : 0);
  if (!lock) return undefined;
  await reportClockSetBack(ctx, Math.max(0, ...tasks.map(({ name }) => lastStart(ctx, "tick", name))));
  const results: TaskResult[] = [];
  for (const task of tasks) if (force || isDue(ctx, "tick", task)) results.push(await runTask(ctx, "tick", task));
  return results;
}

/** Runs the due tasks side by side, leaving out any that another process is running. */
export async function runConcurrently(ctx: Context, list: TaskList, tasks: Task[]): Promise<void> {
  await Promise.all(
    tasks.map(async (task) => {
      using lock = await acquireMutex(ctx, `${list}-${task.name}`);
      if (lock && isDue(ctx, list, task)) await runTask(ctx, list, task);
    }),
  );
}

export function recordStart(ctx: Context, list: TaskList, name: string): void {
  writeNote(ctx, "tasks", `${list}-${name}`, { at: ctx.now() });
}

function lastStart(ctx: Context, list: TaskList, name: string): number {
  return readNote<{ at: number }>(ctx, "tasks", `${list}-${name}`)?.at ?? 0;
}

function isDue(ctx: Context, list: TaskList, { name, period }: Task): boolean {
  return period === 0 || hasElapsed(lastStart(ctx, list, name), period - SLACK, ctx.now());
}

async function runTask(ctx: Context, list: TaskList, { name, run }: Task): Promise<TaskResult> {
  // The start is recorded first, so that a task that kills the process does not block the later ones on every run.
  await quietly(ctx, list, () => recordStart(ctx, list, name));
  try {
    const finished = Promise.try(run, ctx).then(() => true);
    if (!(await within(finished, TIMEOUT))) throw new Error(`It did not finish in ${formatDuration(TIMEOUT)}.`);
    return { name };
  } catch (error) {
    await logFailure(ctx, `${list} ${name}`, error);
    return { name, error: redactSecrets(describeError(error)) };
  }
}

// A clock that jumps ahead is not reported, because that looks just like a machine that has slept.
async function reportClockSetBack(ctx: Context, lastSeen: number): Promise<void> {
  if (!isAhead(lastSeen, ctx.now())) return;
  const message = `The clock went back by ${formatDuration(lastSeen - ctx.now())}, to ${dayOf(ctx.now())}.`;
  await logFailure(ctx, "clock", new KitError("ConfigError", message, "If that date is wrong, set the clock."));
}
