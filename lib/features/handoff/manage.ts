// The status, cancel, history and restore subcommands, for slash commands, Codex skills and the shell.

import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { inThousands, joined, oneLine, shownPath, table } from "../../core/text.ts";
import { formatAge, formatClock, hasElapsed } from "../../core/time.ts";
import { isRunning } from "../../os/processes.ts";
import { takeRelaunch } from "../../services/launch/relaunch.ts";
import { arrangeExit, cancelExit } from "./leave.ts";
import { folderSpellings, WAITS_FOR } from "./load.ts";
import { holdersOf, type Origin, readContextSize, readPendingExit, writePendingExit } from "./session.ts";
import {
  countHandoffsIn,
  type Handoff,
  handoffsIn,
  packagePath,
  pendingHandoffs,
  restorePackage,
  updateHandoff,
} from "./store.ts";

const LISTED = 20;

/** This folder's packages, newest first. One that has waited too long shows as expired. */
export function historyOf(ctx: Context, origin: Origin, limit?: number): Handoff[] {
  return handoffsIn(ctx, folderSpellings(ctx, origin.folder), limit).map((handoff) =>
    isExpired(ctx, handoff) ? { ...handoff, state: "expired" } : handoff,
  );
}

/** The package with that number in the history. */
export function numberedHandoff(ctx: Context, origin: Origin, number = "1"): Handoff {
  const chosen = /^\d{1,9}$/.test(number) && historyOf(ctx, origin, Number(number))[Number(number) - 1];
  if (chosen) return chosen;
  const count = historyOf(ctx, origin).length;
  const fix =
    count > 0 ? `Choose from 1 to ${count}. To list them: swap-guard handoff history` : "None has been saved here.";
  throw new KitError("ValidationError", `There is no handoff "${oneLine(number)}" in this folder.`, fix);
}

export function describeHistory(ctx: Context, origin: Origin): string {
  const history = historyOf(ctx, origin, LISTED);
  if (history.length === 0) return "No handoff has been saved in this folder.";
  const rows = history.map(({ createdAt, state, goal }, index) => [
    String(index + 1),
    formatClock(createdAt, ctx.now()),
    state,
    goal,
  ]);
  const unlisted = countHandoffsIn(ctx, folderSpellings(ctx, origin.folder)) - history.length;
  const more = unlisted > 0 ? `\n${unlisted} more are in: swap-guard handoff history --json` : "";
  const command = origin.sessionId ? "/handoff restore" : "swap-guard handoff restore";
  return `${table(rows, ctx.columns())}${more}\nTo bring one back: ${command} <number>`;
}

export function describeStatus(ctx: Context, origin: Origin): string {
  const { sessionId, transcript } = origin;
  const fill = sessionId ? readContextSize(ctx, sessionId, transcript) : undefined;
  const exit = sessionId ? readPendingExit(ctx, sessionId) : undefined;
  const waiting = waitingIn(ctx, origin);
  const lines = waiting.flatMap((handoff) => [
    `Waiting${isHeldByAnother(handoff, origin) ? " for another session" : ""}: "${handoff.goal}", saved ${formatAge(ctx.now() - handoff.createdAt)} ago`,
    `  ${shownPath(ctx, packagePath(ctx, handoff))}`,
  ]);
  return joined("\n", [
    fill && `Context: ${inThousands(fill.tokens)} tokens${fill.percent === undefined ? "" : `, ${fill.percent}%`}`,
    ...(lines.length > 0 ? lines : ["No handoff is waiting in this folder."]),
    exit && !exit.packageId && origin.launcher && "This conversation restarts when you exit.",
    exit?.isEnding && "This session ends as soon as it is idle.",
  ]);
}

/** A session cannot cancel a package that another open session holds. A terminal cancels all in its folder. */
export function cancel(ctx: Context, origin: Origin): string {
  const hadPendingExit = origin.sessionId !== undefined && readPendingExit(ctx, origin.sessionId) !== undefined;
  const waiting = waitingIn(ctx, origin).filter((handoff) => !(origin.sessionId && isHeldByAnother(handoff, origin)));
  for (const handoff of waiting) release(ctx, updateHandoff(ctx, handoff, { state: "cancelled" }));
  if (origin.sessionId) cancelExit(ctx, origin.sessionId);
  if (waiting.length === 0) return hadPendingExit ? "The restart is cancelled." : "No handoff is waiting here.";
  return waiting.map(({ goal }) => `Cancelled "${goal}". It stays in the history.`).join("\n");
}

export async function restore(ctx: Context, origin: Origin, number?: string): Promise<string> {
  const chosen = numberedHandoff(ctx, origin, number);
  release(ctx, chosen);
  const { id, goal } = restorePackage(ctx, chosen, {
    client: "claude",
    heldFor: origin.sessionId,
    holders: holdersOf(origin),
  });
  const next = await arrangeExit(ctx, origin, { target: { kind: "stay" }, now: false, force: false, packageId: id });
  return `Restored "${goal}".\n${next}`;
}

// The session that was keeping the package must not end, or relaunch, for it any more.
function release(ctx: Context, { id, heldFor, holders }: Handoff): void {
  if (!heldFor || readPendingExit(ctx, heldFor)?.packageId !== id) return;
  writePendingExit(ctx, heldFor, undefined);
  for (const holder of holders) takeRelaunch(ctx, holder);
}

function waitingIn(ctx: Context, origin: Origin): Handoff[] {
  const folders = folderSpellings(ctx, origin.folder);
  return pendingHandoffs(ctx).filter((handoff) => folders.includes(handoff.folder) && !isExpired(ctx, handoff));
}

function isExpired(ctx: Context, handoff: Handoff): boolean {
  return handoff.state === "pending" && !isHeld(handoff) && hasElapsed(handoff.waitingSince, WAITS_FOR, ctx.now());
}

function isHeld({ holders }: Handoff): boolean {
  return holders.some(({ pid, start }) => isRunning(pid, start));
}

function isHeldByAnother(handoff: Handoff, origin: Origin): boolean {
  return isHeld(handoff) && handoff.heldFor !== origin.sessionId;
}
