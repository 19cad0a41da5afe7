// The limit that left the default profile with nowhere to go. While it stands, every tick looks for room.
import type { Roster } from "../../accounts/logins/roster.ts";
import { readFact, writeFact } from "../../accounts/logins/state.ts";
import type { Context } from "../../core/context.ts";

export type Awaited = { liveSince: number; model?: string; freesAt?: number };

const FACT = "awaited-room";

/** Any switch since, the user's own above all, ends the wait. */
export function readAwaited(ctx: Context, roster: Roster): Awaited | undefined {
  const awaited = readFact<Awaited>(ctx, FACT);
  return awaited?.liveSince === roster.liveSince ? awaited : undefined;
}

export function writeAwaited(ctx: Context, awaited: Awaited | undefined): void {
  writeFact(ctx, FACT, awaited);
}
