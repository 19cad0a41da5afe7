// Decides when an account is probed, and starts the worker that does it. Anthropic allows about 30 usage requests an
// hour for each account, shared among machines, and blocks them for up to an hour after a burst.

import { findClaude } from "../../clients/claude/client.ts";
import { isRenewalDue } from "../../clients/claude/login.ts";
import { parseInteger } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { plural, screenOf } from "../../core/text.ts";
import { HOUR, hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { startWorker } from "../../core/workers.ts";
import type { Account } from "../logins/account.ts";
import { storageKey } from "../logins/labels.ts";
import { copiedDataError, otherMachine } from "../logins/machine.ts";
import { reconcile } from "../logins/reconcile.ts";
import { type Roster, readRoster } from "../logins/roster.ts";
import type { View } from "./cards.ts";
import { type Metered, withUsage } from "./record.ts";
import { STALE_AFTER } from "./usage.ts";

/** At most 20 an hour. */
export const PROBE_INTERVAL = 3 * MINUTE;

/** How old figures may be before they are probed, and how long the caller waits. The probe finishes either way. */
export type Freshness = { maxAge: number; waitMs: number };

export const FRESHNESS = {
  /** A slash command, which holds up the session's prompt. */
  typed: { maxAge: PROBE_INTERVAL, waitMs: 2 * SECOND },
  /** A command that shows the figures or acts on them. */
  command: { maxAge: PROBE_INTERVAL, waitMs: 10 * SECOND },
  /** A check or a token renewal that nobody is watching, as often as the server allows. */
  unattended: { maxAge: 0, waitMs: 30 * SECOND },
  /** Choosing an account for a session or subagent that is about to start. */
  launch: { maxAge: STALE_AFTER, waitMs: 5 * SECOND },
  /** Choosing an account for a night job. */
  job: { maxAge: 10 * MINUTE, waitMs: MINUTE },
  /** Keeping unused logins alive. */
  keepalive: { maxAge: 2 * HOUR, waitMs: 30 * SECOND },
} satisfies Record<string, Freshness>;

const FIRST_BACKOFF = 5 * MINUTE;
const LONGEST_BACKOFF = 80 * MINUTE;

/** Whether a client that held the whole login would renew it before using it. */
export function needsRenewal(account: Account, now: number): boolean {
  return account.kind === "login" && isRenewalDue(account.login, now);
}

/** The fewest failures in a row whose back-off lasts this long. */
export function failuresToWait(waitMs: number): number {
  return waitMs > 0 ? 1 + Math.max(0, Math.ceil(Math.log2(Math.min(waitMs, LONGEST_BACKOFF) / FIRST_BACKOFF))) : 0;
}

/** Whether a caller that wants figures no older than `maxAge` should have the account probed now. */
export function isProbeDue({ account, usage }: Metered, maxAge: number, now: number): boolean {
  const isCodex = account.client === "codex";
  // Claude's setup tokens and API keys have no usage figures. For Codex, a probe is also the only way to see the login.
  if (!isCodex && (account.kind !== "login" || account.login.presence !== "present")) return false;
  if (!usage.probe || (isCodex && account.login.fingerprint === undefined)) return true;
  const { startedAt, failures, succeededAt = 0, wasRenewal } = usage.probe;
  // A probe also renews the token. So one that falls due gets a probe at once, and more however fresh the figures are.
  const isDue = !isCodex && needsRenewal(account, now);
  if (isDue && !wasRenewal) return true;
  const pause = failures === 0 ? PROBE_INTERVAL : Math.min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (failures - 1));
  return hasElapsed(startedAt, pause, now) && (isDue || hasElapsed(succeededAt, maxAge, now));
}

/** Has what is stale probed, and says whether anything was. Read the accounts and their usage afresh if so. */
export async function refreshUsage(
  ctx: Context,
  accounts: Account[],
  options: Freshness & { onStart?(count: number): void },
): Promise<boolean> {
  const now = ctx.now();
  const wanted = withUsage(ctx, accounts).filter(
    (one) => isProbeDue(one, options.maxAge, now) || mayBeProbing(one, now),
  );
  if (wanted.length === 0 || (await otherMachine(ctx))) return false;
  options.onStart?.(wanted.length);
  const ids = wanted.map(({ account }) => account.id);
  const worker = startWorker(ctx, "cswap", "probe", [ids, options.maxAge]);
  await within(worker.exited, options.waitMs);
  return true;
}

/** The periodic refresh. Each probe starts a client, so the more accounts there are, the slower unused ones are probed. */
export async function refreshPeriodically(
  ctx: Context,
  accounts: Account[],
  { inUse, isIdle, waitMs = 0 }: { inUse: (Account | undefined)[]; isIdle: boolean; waitMs?: number },
): Promise<void> {
  const used = accounts.filter((account) => inUse.includes(account));
  const others = accounts.filter((account) => !account.disabled && !used.includes(account));
  const round = Math.max(isIdle ? 3 * HOUR : 12 * MINUTE, 2 * MINUTE * (used.length + others.length));
  await Promise.all([
    refreshUsage(ctx, used, { maxAge: isIdle ? HOUR : 5 * MINUTE, waitMs }),
    refreshUsage(ctx, others, { maxAge: round, waitMs }),
  ]);
}

/** Held by a probe, and for Codex also by a sign-in or a removal, since each may write the account's login. */
export function lockAccount(ctx: Context, id: string): Promise<Disposable | undefined> {
  return acquireMutex(ctx, `probe-${storageKey(id)}`, 2 * MINUTE);
}

// A new worker waits for a probe that is under way and then finds nothing to do, so all callers share one result.
function mayBeProbing({ usage: { probe } }: Metered, now: number): boolean {
  return probe !== undefined && probe.failures > 0 && now - probe.startedAt < MINUTE;
}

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
  const copied = await copiedDataError(ctx);
  if (copied) await ctx.notice(describeError(copied));
  if (!findClaude(ctx)) {
    await ctx.notice("Claude Code is not on PATH, so usage cannot be brought up to date.");
    return roster;
  }
  const onStart = (count: number): void => {
    if (ctx.isTerminal("stderr")) void ctx.notice(`Checking ${plural(count, "account")}…`);
  };
  const probed = await refreshUsage(ctx, pick(roster), { ...FRESHNESS.command, waitMs, onStart });
  return probed ? readRoster(ctx) : roster;
}

export function terminalView(ctx: Context, roster: Roster): View {
  return { ...screenOf(ctx), liveId: roster.live?.id };
}
