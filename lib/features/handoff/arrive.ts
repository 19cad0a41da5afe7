import type { Context } from "../../core/context.ts";
import { realPath } from "../../core/files.ts";
import { formatAge } from "../../core/time.ts";
import { isRunning } from "../../os/processes.ts";
import { exclusively, handoffsIn, loadedBy, pendingHandoffs, updateHandoff } from "./store.ts";
import { type Arrival, decideSuccession, type Handoff, type Succession } from "./succession.ts";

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
