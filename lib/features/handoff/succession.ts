// Which session a package goes to.

import * as v from "valibot";
import { hasElapsed, MINUTE } from "../../core/time.ts";
import type { ProcessRef } from "../../os/processes.ts";
import { ProcessRefSchema } from "../../os/processes.ts";

export type Client = "claude" | "codex";

export const HandoffSchema = v.object({
  id: v.string(),
  /** The project folder, as the session spelled it. */
  folder: v.string(),
  goal: v.string(),
  createdAt: v.number(),
  /** The client whose next session it is for. */
  client: v.picklist(["claude", "codex"]),
  state: v.picklist(["pending", "loaded", "expired", "cancelled", "replaced", "sent"]),
  /** When its ten minutes began: when it was saved or restored, or its session ended. */
  waitingSince: v.number(),
  /** The session that wrote it. */
  from: v.optional(v.string()),
  /** The session that saved or restored it. */
  heldFor: v.optional(v.string()),
  /** That session's client and launcher. While either runs, the package is kept for that session's own successor. */
  holders: v.array(ProcessRefSchema),
  /** The session that loaded it. */
  to: v.optional(v.string()),
});
export type Handoff = v.InferOutput<typeof HandoffSchema>;

/** A session that has just begun. Headless runs and subagents are not arrivals. */
export type Arrival = {
  client: Client;
  sessionId: string;
  /** Its folder in each spelling, since a path through a link has two. */
  folders: string[];
  /** The package that it was started for. */
  packageId?: string;
  /** Set when it replaces a session in the same process, as after /clear. It then takes only that session's package. */
  inPlaceOf?: ProcessRef;
};

export type Succession = {
  taken?: Handoff;
  /** Waited too long in this folder. */
  expired: Handoff[];
  /** Waiting in this folder for a session that is still open. */
  held: Handoff[];
};

export const WAITS_FOR = 10 * MINUTE;

/** `pending` is newest first. */
export function decideSuccession(
  pending: Handoff[],
  arrival: Arrival,
  world: { now: number; isRunning(process: ProcessRef): boolean },
): Succession {
  const forClient = pending.filter((handoff) => handoff.client === arrival.client);
  const own = forClient.find(
    ({ id, holders }) => id === arrival.packageId || holders.some((one) => Bun.deepEquals(one, arrival.inPlaceOf)),
  );
  if (own || arrival.inPlaceOf) return { taken: own, expired: [], held: [] };
  const here = forClient.filter((handoff) => arrival.folders.includes(handoff.folder));
  const held = here.filter((handoff) => handoff.holders.some(world.isRunning));
  const free = here.filter((handoff) => !held.includes(handoff));
  const expired = free.filter((handoff) => hasElapsed(handoff.waitingSince, WAITS_FOR, world.now));
  return { taken: free.find((handoff) => !expired.includes(handoff)), expired, held };
}
