// Moves the default profile just ahead of a limit, for sessions that cannot resend a refused request at once.

import { type Account, accountName } from "../../accounts/logins/account.ts";
import { readSwitches } from "../../accounts/logins/moves.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { headroom } from "../../accounts/routing/choose.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { readContextFill } from "../../accounts/usage/context-fill.ts";
import { isPinned, readPayer } from "../../accounts/usage/payer.ts";
import { readUsage, withUsage } from "../../accounts/usage/record.ts";
import { FRESHNESS, PROBE_INTERVAL, refreshUsage } from "../../accounts/usage/refresh.ts";
import {
  appliesTo,
  currentWindows,
  isRefused,
  isSameOrNoReset,
  limitName,
  type Window,
} from "../../accounts/usage/usage.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import { isSameLimit } from "../../clients/claude/limits.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { callerSession, liveSessions } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { formatPercent } from "../../core/text.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { loginCacheMs } from "../../os/keychain.ts";
import { hasFunctionHooks, needsMovingAhead, noteLastSession } from "./function-hooks.ts";
import { noteMove } from "./last-move.ts";
import { findAutomaticTarget, otherModelsInUse } from "./room.ts";

type BusyWork = { model?: string; source: ReadingSource };

type PlannedMove = { from: Account; to: Account; cause: string; reason: string };

/** The live account's windows when it became live, and its recent readings. */
type LiveHistory = { liveSince: number; onArrival: Window[]; samples: Window[] };

// The target must have this many points more room, so that two nearly full accounts do not trade places.
const MIN_GAIN = 5;
const SWITCH_WAIT = 3 * SECOND;

/** Where the figures come from: each reply of the session, or only the usage probes. */
type ReadingSource = "replies" | "probes";

const NEARLY_FULL = 98;

// Below this, a burst of work says too little to be worth resending every conversation uncached.
const EARLIEST_PERCENT = 80;
const NEXT_READING_WITHIN = { replies: 15 * SECOND, probes: PROBE_INTERVAL + MINUTE };
const RATE_SPAN = 10 * MINUTE;
// A rise is projected to at most this many times its size, because two readings close together exaggerate a rate.
const MAX_PROJECTION = 3;

/** Switches if that is due, and returns a line for the user if so. */
export async function moveAhead(ctx: Context, work: BusyWork): Promise<string | undefined> {
  const plan = await planMoveAhead(ctx, work);
  if (!plan) return undefined;
  const { from, to, cause, reason } = plan;
  // The prompt hook loads this file on every turn, and seldom switches.
  const { switchAccount } = await import("../../accounts/logins/switch.ts");
  const { announceSwap, ignoreLockTimeout } = await import("./move.ts");
  const result = await switchAccount(ctx, to, { trigger: "auto", reason, onlyFrom: from, waitMs: SWITCH_WAIT }).catch(
    ignoreLockTimeout,
  );
  if (!result?.switched) return undefined;
  noteMove(ctx, accountName(from), accountName(to));
  await announceSwap(ctx, { from, to, cause });
  return `${cause} Switched to ${accountName(to)}.`;
}

/** Says which switch is due, if any, and saves the present figures for working out later rates. */
export async function planMoveAhead(ctx: Context, { model, source }: BusyWork): Promise<PlannedMove | undefined> {
  const { accounts, live, liveSince } = readRoster(ctx);
  if (!live) return undefined;
  const now = ctx.now();
  const usage = readUsage(ctx, live.id);
  const windows = currentWindows(usage, now);
  const { onArrival, samples } = updateHistory(ctx, liveSince, windows);
  const timing = { now, source, switchMs: loginCacheMs(ctx) };
  const filling = windows.find((window) => appliesTo(window, model) && isAboutToFill(window, samples, timing));
  // After a refusal it is too late, and the instant swap acts.
  if (!filling || isRefused(usage, model, now) || !readSetting(ctx, INSTANT_SWAP)) return undefined;
  const wasFull = onArrival.some((window) => appliesTo(window, model) && window.percent >= NEARLY_FULL);
  if (wasFull && readSwitches(ctx, { since: liveSince })[0]?.trigger === "manual") return undefined;

  const leastRoom = 100 - filling.percent + MIN_GAIN;
  const tooFull = withUsage(ctx, accounts).filter((one) => (headroom(one, { now, model }) ?? 100) < leastRoom);
  const choice = findAutomaticTarget(ctx, live, { model }, [live.id, ...tooFull.map(({ account }) => account.id)]);
  if (!choice.account) return undefined;
  const fullness = `${formatPercent(filling.percent)} of its ${limitName(filling)} limit`;
  const cause = `${accountName(live)} has used ${fullness}.`;
  return { from: live, to: choice.account, cause, reason: `at ${fullness}; ${choice.reason}` };
}

function updateHistory(ctx: Context, liveSince: number, windows: Window[]): LiveHistory {
  const noted = readNote<LiveHistory>(ctx, "auto", "live-history");
  const before = noted?.liveSince === liveSince ? noted : { liveSince, onArrival: windows, samples: [] };
  const history = { ...before, samples: withSamples(before.samples, windows) };
  if (JSON.stringify(history) !== JSON.stringify(noted)) writeNote(ctx, "auto", "live-history", history);
  return history;
}

/** UserPromptSubmit. The same check runs at each render of the statusline, at each reading and at each tick. */
export async function beforePrompt(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const session = callerSession(ctx);
  if (!session) return undefined;
  noteLastSession(ctx, hasFunctionHooks(ctx, session));
  // A typed command may be answered with no request.
  if (input.prompt?.startsWith("/") || !needsMovingAhead(ctx, session)) return undefined;
  if (isPinned(ctx) || !readPayer(ctx)) return undefined;
  const message = await moveAhead(ctx, { model: readContextFill(ctx, input.session_id)?.model, source: "replies" });
  return message === undefined ? undefined : { message };
}

/** Only a probe has figures for a model's own limit, and for a session with neither statusline nor function hooks. */
export async function atTick(ctx: Context): Promise<void> {
  const busy = liveSessions(defaultProfile(ctx)).filter((one) => one.status === "busy" && needsMovingAhead(ctx, one));
  const live = busy.length > 0 && readSetting(ctx, INSTANT_SWAP) && readRoster(ctx).live;
  if (!live) return;
  await refreshUsage(ctx, [live], FRESHNESS.unattended);
  const needsProbes = busy.some((one) => !hasFunctionHooks(ctx, one) && !readContextFill(ctx, one.sessionId));
  const model = [...new Set(otherModelsInUse(ctx, {}))].join(",") || undefined;
  await moveAhead(ctx, { model, source: needsProbes ? "probes" : "replies" });
}

/** Adds the windows that have moved, and drops the samples that are too old to give a rate. */
export function withSamples(samples: Window[], windows: Window[]): Window[] {
  return windows.flatMap((window) => {
    const earlier = samplesOf(samples, window);
    if (earlier.at(-1)?.percent === window.percent) return earlier;
    return [...earlier.filter(({ readAt }) => window.readAt - readAt <= RATE_SPAN), window];
  });
}

/** Whether the limit will be reached before the next chance to move. A session sees a switch after `switchMs`. */
export function isAboutToFill(
  window: Window,
  samples: Window[],
  { now, source, switchMs }: { now: number; source: ReadingSource; switchMs: number },
): boolean {
  if (window.percent >= NEARLY_FULL) return true;
  if (window.percent < EARLIEST_PERCENT) return false;
  // Replies carry no figure for a model's own limit.
  const leadMs = NEXT_READING_WITHIN[window.kind === "model" ? "probes" : source] + switchMs;
  const reachMs = Math.min(leadMs, (window.resetsAt ?? Infinity) - now);
  return samplesOf(samples, window).some(({ percent, readAt }) => {
    const rise = (window.percent - percent) * Math.min(MAX_PROJECTION, reachMs / Math.max(1, now - readAt));
    return window.percent + rise >= 100;
  });
}

function samplesOf(samples: Window[], window: Window): Window[] {
  return samples.filter((sample) => isSameLimit(sample, window) && isSameOrNoReset(sample.resetsAt, window.resetsAt));
}
