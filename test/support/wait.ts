import { pollFor } from "../../lib/core/wait.ts";

/** Generous, because it only matters when a test is failing or the machine is overloaded. */
export const PATIENCE_MS = 120_000;

type Falsy = false | 0 | "" | null | undefined;

/** The first truthy value of `condition`. On giving up, `describe` says what was awaited and what was there. */
export async function waitFor<T>(
  condition: () => T | Falsy | Promise<T | Falsy>,
  describe: string | (() => string) = condition.toString(),
  waitMs: number = PATIENCE_MS,
): Promise<T> {
  const value = await pollFor(async () => (await condition()) || undefined, waitMs);
  if (value !== undefined) return value;
  throw new Error(`Gave up waiting for ${typeof describe === "string" ? describe : describe()}`);
}
