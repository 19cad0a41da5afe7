// When an account may be probed. The server allows about 30 usage requests an hour for each account, shared among
// machines, and a burst blocks them for up to an hour.

import { findClaude } from "../../clients/claude/client.ts";
import { parseInteger } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { plural, screenOf } from "../../core/text.ts";
import { HOUR, hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { startWorker } from "../../core/workers.ts";
import type { Account } from "../logins/account.ts";
import { reconcile } from "../logins/reconcile.ts";
import { type Roster, readRoster } from "../logins/roster.ts";
import type { View } from "./cards.ts";
import { type Metered, withUsage } from "./record.ts";

/** At most 20 an hour. */
export const PROBE_INTERVAL = 3 * MINUTE;

const FIRST_BACKOFF = 5 * MINUTE;
const LONGEST_BACKOFF = 80 * MINUTE;
// The client renews a token that has under five minutes left.
const RENEWAL_MARGIN = 5 * MINUTE;

/** Whether a client that held the whole login would renew it before using it. */
export function needsRenewal(account: Account, now: number): boolean {
  return account.kind === "login" && (account.login.accessExpiresAt ?? 0) - now < RENEWAL_MARGIN;
}

/** The fewest failures in a row whose back-off lasts this long. */
export function failuresToWait(waitMs: number): number {
  return waitMs > 0 ? 1 + Math.max(0, Math.ceil(Math.log2(Math.min(waitMs, LONGEST_BACKOFF) / FIRST_BACKOFF))) : 0;
}

/** Whether a caller that wants figures no older than `maxAge` should have the account probed now. */
export function isProbeDue({ account, usage }: Metered, maxAge: number, now: number): boolean {
  // Setup tokens and API keys have no usage figures.
  if (account.kind !== "login" || account.login.presence !== "present") return false;
  if (!usage.probe) return true;
  const { startedAt, failures, succeededAt = 0 } = usage.probe;
  // A probe is also how a token is renewed, so each token's end earns one try ahead of the back-off.
  const isPrompt = failures === 0 || (needsRenewal(account, now) && !needsRenewal(account, startedAt));
  const pause = isPrompt ? PROBE_INTERVAL : Math.min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (failures - 1));
  return hasElapsed(startedAt, pause, now) && hasElapsed(succeededAt, maxAge, now);
}

/** How old figures may get before a probe. Each probe starts a client, so many accounts share a slower round. */
export function probeAges(accounts: number, isIdle: boolean): { inUse: number; others: number } {
  const others = Math.max(12, 2 * accounts) * MINUTE;
  return isIdle ? { inUse: HOUR, others: Math.max(others, 3 * HOUR) } : { inUse: 5 * MINUTE, others };
}

// Gets stale figures probed by a detached worker, `cswap probe`.

export type Refresh = {
  maxAge: number;
  /** How long to wait for the figures. The worker is left to finish either way. */
  waitMs: number;
  onStart?(count: number): void;
};

/** Has what is stale probed, and says whether anything was. Read the accounts and their usage afresh if so. */
export async function refreshUsage(ctx: Context, accounts: Account[], options: Refresh): Promise<boolean> {
  const now = ctx.now();
  const wanted = withUsage(ctx, accounts).filter(
    (one) => isProbeDue(one, options.maxAge, now) || mayBeProbing(one, now),
  );
  if (wanted.length === 0) return false;
  options.onStart?.(wanted.length);
  const ids = wanted.map(({ account }) => account.id);
  const worker = startWorker(ctx, "cswap", "probe", [ids, options.maxAge]);
  await within(worker.exited, options.waitMs);
  return true;
}

// A worker waits its turn behind such a probe and then has nothing to do, which is how callers share one result.
function mayBeProbing({ usage: { probe } }: Metered, now: number): boolean {
  return probe !== undefined && probe.failures > 0 && now - probe.startedAt < MINUTE;
}

// Gets the usage that a verb is about to show or act on.

export const FRESHNESS_FLAGS = {
  cached: { type: "boolean", description: "Use the figures at hand and ask for none" },
  wait: { type: "string", default: "10", valueHint: "SECONDS", description: "How long to wait for fresh figures" },
} as const;

/** The accounts, after the stale figures of those that `pick` names have been asked for. */
export async function freshRoster(
  ctx: Context,
  flags: { cached?: boolean; wait: string },
  pick = (roster: Roster): Account[] => roster.accounts,
): Promise<Roster> {
  const waitMs = parseInteger("--wait", flags.wait, { min: 0, max: 600 }) * SECOND;
  const roster = await reconcile(ctx);
  if (flags.cached || roster.accounts.length === 0) return roster;
  if (!findClaude(ctx)) {
    await ctx.notice("Claude Code is not on PATH, so usage cannot be brought up to date.");
    return roster;
  }
  const onStart = (count: number): void => {
    if (ctx.isTerminal("stderr")) void ctx.notice(`Checking ${plural(count, "account")}…`);
  };
  const probed = await refreshUsage(ctx, pick(roster), { maxAge: PROBE_INTERVAL, waitMs, onStart });
  return probed ? readRoster(ctx) : roster;
}

export function terminalView(ctx: Context, roster: Roster): View {
  return { ...screenOf(ctx), liveId: roster.live?.id };
}
