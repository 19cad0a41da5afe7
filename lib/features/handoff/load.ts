// A new session of either client loads a package: which one it gets, and what its model and its user are told.

import type { Client } from "../../accounts/logins/account.ts";
import { CONTEXT_LIMIT } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { transaction } from "../../core/database.ts";
import { quietly } from "../../core/failures.ts";
import { realPath } from "../../core/files.ts";
import { formatAge, hasElapsed, MINUTE } from "../../core/time.ts";
import { isRunning, type ProcessRef } from "../../os/processes.ts";
import { addToSession, sessionArtifacts } from "../artifacts/catalog.ts";
import { inheritClaims } from "../projects/claims.ts";
import { PART_HOOKS, splitIntoParts } from "./package.ts";
import {
  clearMarkerIfIdle,
  HANDOFFS,
  type Handoff,
  handoffsIn,
  loadedBy,
  packagePath,
  pendingHandoffs,
  readPackage,
  updateHandoff,
} from "./store.ts";

/** An interactive session that has just started. Headless runs and subagents load no package. */
export type NewSession = {
  client: Client;
  sessionId: string;
  /** Its folder in each spelling, since a path through a symbolic link has two. */
  folders: string[];
  /** The package that it was started for. */
  packageId?: string;
  /** Set when it replaces a session in the same process, as after /clear. It then takes only that session's package. */
  inPlaceOf?: ProcessRef;
};

/** `expired` and `held` are the folder's other packages: too old, or kept for a session that is still open. */
type PackageChoice = { taken?: Handoff; expired: Handoff[]; held: Handoff[] };

export const WAITS_FOR = 10 * MINUTE;

/** How much of a package each client's hooks can pass on, and how its user restores one. */
export const DELIVERY = {
  claude: { size: CONTEXT_LIMIT, count: PART_HOOKS.length, restore: "/handoff restore" },
  codex: { size: 40_000, count: 1, restore: "$handoff restore" },
};

/** Returns one part of the session's package for the model. The first part comes with a message for the user. */
export async function loadPackage(
  ctx: Context,
  session: NewSession,
  part = 0,
): Promise<{ context?: string; message?: string } | undefined> {
  const choice = takePackage(ctx, session);
  const { taken } = choice;
  const message = part === 0 ? announce(ctx, session, choice) : undefined;
  if (part === 0 && !taken) clearMarkerIfIdle(ctx);
  if (part === 0 && taken?.from && session.client === "claude") {
    const { from } = taken;
    inheritClaims(ctx, session.sessionId, from);
    await quietly(ctx, "inherited artifacts", () => {
      for (const artifact of sessionArtifacts(ctx, from)) addToSession(ctx, session.sessionId, artifact);
    });
  }
  const context = taken && packageParts(ctx, taken)[part];
  return context || message ? { context, message } : undefined;
}

export function packageParts(ctx: Context, handoff: Handoff): string[] {
  return splitIntoParts(readPackage(ctx, handoff), packagePath(ctx, handoff), DELIVERY[handoff.client]);
}

/** `pending` is newest first. */
export function choosePackage(
  pending: Handoff[],
  session: NewSession,
  world: { now: number; isRunning(process: ProcessRef): boolean },
): PackageChoice {
  const forClient = pending.filter((handoff) => handoff.client === session.client);
  const own = forClient.find(
    ({ id, holders }) => id === session.packageId || holders.some((one) => Bun.deepEquals(one, session.inPlaceOf)),
  );
  if (own || session.inPlaceOf) return { taken: own, expired: [], held: [] };
  const here = forClient.filter((handoff) => session.folders.includes(handoff.folder));
  const held = here.filter((handoff) => handoff.holders.some(world.isRunning));
  const free = here.filter((handoff) => !held.includes(handoff));
  const expired = free.filter((handoff) => hasElapsed(handoff.waitingSince, WAITS_FOR, world.now));
  return { taken: free.find((handoff) => !expired.includes(handoff)), expired, held };
}

// A session's hooks run at the same time, and must all get the same package.
function takePackage(ctx: Context, session: NewSession): PackageChoice {
  const look = (): PackageChoice => {
    // In this order, a package that another hook takes in between is seen by one of the two reads.
    const pending = pendingHandoffs(ctx);
    const taken = loadedBy(ctx, session.sessionId);
    if (taken) return { taken, expired: [], held: [] };
    return choosePackage(pending, session, { now: ctx.now(), isRunning: (one) => isRunning(one.pid, one.start) });
  };
  const seen = look();
  if (seen.taken?.state !== "pending") return seen;
  return transaction(ctx, HANDOFFS, () => {
    const { taken, ...others } = look();
    return { ...others, taken: taken && updateHandoff(ctx, taken, { state: "loaded", to: session.sessionId }) };
  });
}

// An expired package is marked as such here, so that the user hears of it only once.
function announce(ctx: Context, session: NewSession, choice: PackageChoice): string | undefined {
  const { taken, expired, held } = choice;
  for (const handoff of expired) updateHandoff(ctx, handoff, { state: "expired" });
  const name = (handoff: Handoff): string => `"${handoff.goal}" (${formatAge(ctx.now() - handoff.createdAt)} old)`;
  if (taken) return `Loaded the handoff ${name(taken)}.`;
  if (expired.length + held.length === 0) return undefined;
  const ids = handoffsIn(ctx, session.folders).map((handoff) => handoff.id);
  const command = (handoff: Handoff): string => `${DELIVERY[session.client].restore} ${ids.indexOf(handoff.id) + 1}`;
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
