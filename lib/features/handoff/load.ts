// Which session a package goes to.

import type { Context } from "../../core/context.ts";
import { realPath } from "../../core/files.ts";
import { formatAge, hasElapsed, MINUTE } from "../../core/time.ts";
import { isRunning, type ProcessRef } from "../../os/processes.ts";
import type { Client, Handoff } from "./store.ts";
import { exclusively, handoffsIn, loadedBy, pendingHandoffs, updateHandoff } from "./store.ts";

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

/** Hooks that start together for one session all get the same package. */
export function takePackage(ctx: Context, arrival: Arrival): Succession {
  const look = (): Succession => {
    // In this order, a package that another hook takes in between is seen by one of the two reads.
    const pending = pendingHandoffs(ctx);
    const taken = loadedBy(ctx, arrival.sessionId);
    if (taken) return { taken, expired: [], held: [] };
    return decideSuccession(pending, arrival, { now: ctx.now(), isRunning: (one) => isRunning(one.pid, one.start) });
  };
  const seen = look();
  if (seen.taken?.state !== "pending") return seen;
  return exclusively(ctx, () => {
    const { taken, ...others } = look();
    return { ...others, taken: taken && updateHandoff(ctx, taken, { state: "loaded", to: arrival.sessionId }) };
  });
}

/**
 * What the user is told at the start of a session, if anything. An expired package is mentioned this once.
 * `restore` is the client's command for bringing one back.
 */
export function announce(ctx: Context, arrival: Arrival, succession: Succession, restore: string): string | undefined {
  const { taken, expired, held } = succession;
  for (const handoff of expired) updateHandoff(ctx, handoff, { state: "expired" });
  const name = (handoff: Handoff): string => `"${handoff.goal}" (${formatAge(ctx.now() - handoff.createdAt)} old)`;
  if (taken) return `Loaded the handoff ${name(taken)}.`;
  if (expired.length + held.length === 0) return undefined;
  const ids = handoffsIn(ctx, arrival.folders).map((handoff) => handoff.id);
  const command = (handoff: Handoff): string => `${restore} ${ids.indexOf(handoff.id) + 1}`;
  return [
    ...expired.map((one) => `The handoff ${name(one)} waited over 10 minutes. To load it: ${command(one)}`),
    ...held.map((one) => `The handoff ${name(one)} is kept for a session still open. To take it: ${command(one)}`),
  ].join("\n");
}

/** The folder as given, with its links resolved, and as the shell spelled it on the way there. */
export function folderSpellings(ctx: Context, folder: string): string[] {
  const typed = ctx.env.PWD && realPath(ctx.env.PWD) === realPath(folder) ? [ctx.env.PWD] : [];
  return [...new Set([folder, realPath(folder), ...typed])];
}
