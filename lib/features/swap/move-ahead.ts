// Moves the default profile just ahead of a limit, for sessions that cannot resend a refused request at once.

import { type Account, accountName } from "../../accounts/logins/account.ts";
import { readMoves } from "../../accounts/logins/moves.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { headroom } from "../../accounts/routing/choose.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { readGauge } from "../../accounts/usage/gauge.ts";
import { isPinned, readPayer } from "../../accounts/usage/payer.ts";
import { readUsage, withUsage } from "../../accounts/usage/record.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import { appliesTo, currentWindows, isRefused, limitName, type Window } from "../../accounts/usage/usage.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { callerSession, liveSessions, type Session } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { formatPercent } from "../../core/percent.ts";
import { readSetting } from "../../core/settings.ts";
import { SECOND } from "../../core/time.ts";
import { KEYCHAIN_CACHE_MS, usesKeychain } from "../../os/keychain.ts";
import { isAboutToFill, NEARLY_FULL, type ReadingSource, withSamples } from "./forecast.ts";
import { hasFunctionHooks, noteLastSession } from "./function-hooks.ts";
import { noteMove } from "./last-move.ts";
import { findAutomaticTarget, otherModelsInUse } from "./room.ts";

type BusyWork = { model?: string; source: ReadingSource };

type Plan = { from: Account; to: Account; cause: string; reason: string };

/** The live account's windows when it became live, and its recent readings. */
type History = { liveSince: number; onArrival: Window[]; samples: Window[] };

// The target must have this many points more room, so that two nearly full accounts do not trade places.
const MIN_GAIN = 5;
const SWITCH_WAIT = 3 * SECOND;

/** With a keychain, a resent request would still carry the old login. */
export function needsMovingAhead(ctx: Context, session: Session): boolean {
  return usesKeychain(ctx) || !hasFunctionHooks(ctx, session);
}

/** Switches if that is due, and returns a line for the user if so. */
export async function moveAhead(ctx: Context, work: BusyWork): Promise<string | undefined> {
  const plan = await planMoveAhead(ctx, work);
  if (!plan) return undefined;
  const { from, to, cause, reason } = plan;
  // The statusline and the prompt hook load this file on every turn, and seldom switch.
  const { switchAccount } = await import("../../accounts/logins/switch.ts");
  const result = await switchAccount(ctx, to, { trigger: "auto", reason, onlyFrom: from, waitMs: SWITCH_WAIT }).catch(
    (error) => {
      // A slow renewal is no fault, and the next reading tries again.
      if (!(error instanceof KitError && error.type === "ClaudeCodeLockTimeout")) throw error;
    },
  );
  if (!result?.switched) return undefined;
  noteMove(ctx, accountName(from), accountName(to));
  await (await import("./move.ts")).announceSwap(ctx, { from, to, cause });
  return `${cause} Switched to ${accountName(to)}.`;
}

/** Says which switch is due, if any, and saves the present figures for working out later rates. */
export async function planMoveAhead(ctx: Context, { model, source }: BusyWork): Promise<Plan | undefined> {
  const { accounts, live, liveSince } = readRoster(ctx);
  if (!live) return undefined;
  const now = ctx.now();
  const usage = readUsage(ctx, live.id);
  const windows = currentWindows(usage, now);
  const { onArrival, samples } = updateHistory(ctx, liveSince, windows);
  const timing = { now, source, switchMs: usesKeychain(ctx) ? KEYCHAIN_CACHE_MS : 0 };
  const filling = windows.find((window) => appliesTo(window, model) && isAboutToFill(window, samples, timing));
  // After a refusal it is too late, and the instant swap acts.
  if (!filling || isRefused(usage, model, now) || !readSetting(ctx, INSTANT_SWAP)) return undefined;
  const wasFull = onArrival.some((window) => appliesTo(window, model) && window.percent >= NEARLY_FULL);
  if (wasFull && wasPickedByUser(ctx, liveSince)) return undefined;

  const leastRoom = 100 - filling.percent + MIN_GAIN;
  const tooFull = withUsage(ctx, accounts).filter((one) => (headroom(one, { now, model }) ?? 100) < leastRoom);
  const choice = findAutomaticTarget(ctx, live, { model }, [live.id, ...tooFull.map(({ account }) => account.id)]);
  if (!choice.account) return undefined;
  const fullness = `${formatPercent(filling.percent)} of its ${limitName(filling)} limit`;
  const cause = `${accountName(live)} has used ${fullness}.`;
  return { from: live, to: choice.account, cause, reason: `at ${fullness}; ${choice.reason}` };
}

function updateHistory(ctx: Context, liveSince: number, windows: Window[]): History {
  const noted = readNote<History>(ctx, "auto", "live-history");
  const before = noted?.liveSince === liveSince ? noted : { liveSince, onArrival: windows, samples: [] };
  const history = { ...before, samples: withSamples(before.samples, windows) };
  if (JSON.stringify(history) !== JSON.stringify(noted)) writeNote(ctx, "auto", "live-history", history);
  return history;
}

function wasPickedByUser(ctx: Context, liveSince: number): boolean {
  return readMoves(ctx, { since: liveSince }).find(({ subject }) => !subject)?.trigger === "manual";
}

/** UserPromptSubmit. The same check runs at each render of the statusline, at each reading and at each tick. */
export async function beforePrompt(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const session = callerSession(ctx);
  if (!session) return undefined;
  noteLastSession(ctx, hasFunctionHooks(ctx, session));
  // A typed command may be answered with no request.
  if (input.prompt?.startsWith("/") || !needsMovingAhead(ctx, session)) return undefined;
  if (isPinned(ctx) || !readPayer(ctx)) return undefined;
  const message = await moveAhead(ctx, { model: readGauge(ctx, input.session_id)?.model, source: "replies" });
  return message === undefined ? undefined : { message };
}

/** Only a probe has figures for a model's own limit, and for a session with neither statusline nor function hooks. */
export async function atTick(ctx: Context): Promise<void> {
  const busy = liveSessions(defaultProfile(ctx)).filter((one) => one.status === "busy" && needsMovingAhead(ctx, one));
  const live = busy.length > 0 && readSetting(ctx, INSTANT_SWAP) && readRoster(ctx).live;
  if (!live) return;
  await refreshUsage(ctx, [live], FRESHNESS.unattended);
  const needsProbes = busy.some((one) => !hasFunctionHooks(ctx, one) && !readGauge(ctx, one.sessionId));
  const model = [...new Set(otherModelsInUse(ctx, {}))].join(",") || undefined;
  await moveAhead(ctx, { model, source: needsProbes ? "probes" : "replies" });
}
