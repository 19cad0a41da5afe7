const LONGEST_PAUSE_MS = 50;
const SUSPENDED_MS = 5000;

/** Calls `attempt` until it returns something, at least once and for at most `waitMs`. */
export async function pollFor<T>(
  attempt: () => T | undefined | Promise<T | undefined>,
  waitMs: number,
): Promise<T | undefined> {
  // A monotonic clock, so that a change of the date neither ends nor extends the wait.
  let deadline = performance.now() + waitMs;
  for (let pause = 2; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const result = await attempt();
    if (result !== undefined || performance.now() >= deadline) return result;
    const before = performance.now();
    await Bun.sleep(pause);
    // A long oversleep means that this process was suspended, and often what it waits for too.
    const slept = performance.now() - before;
    if (slept > SUSPENDED_MS) deadline += slept;
  }
}

/** Whether the condition came to hold within `waitMs`. */
export async function pollUntil(condition: () => boolean, waitMs: number): Promise<boolean> {
  return (await pollFor(() => condition() || undefined, waitMs)) ?? false;
}

/** The promise's value, or nothing after `waitMs`. The work itself goes on. */
export async function within<T>(promise: Promise<T>, waitMs: number): Promise<T | undefined> {
  const { promise: timedOut, resolve } = Promise.withResolvers<undefined>();
  using _timer = setTimeout(() => resolve(undefined), waitMs);
  return await Promise.race([promise, timedOut]);
}
