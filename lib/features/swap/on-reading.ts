// Records the usage figures that a session's function hook reports, under the account that served them.
import type { Account } from "../../accounts/logins/account.ts";
import { readPendingSwitch, readSwitches } from "../../accounts/logins/moves.ts";
import { reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import type { Roster } from "../../accounts/logins/roster.ts";
import { isPinned, sessionAccount } from "../../accounts/usage/payer.ts";
import { type Metered, updateUsage, withUsage } from "../../accounts/usage/record.ts";
import { isSameReset, withSessionReading } from "../../accounts/usage/usage.ts";
import { parseReading, type SessionReading } from "../../clients/claude/function-hooks.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { loginCacheMs, usesKeychain } from "../../os/keychain.ts";
import { moveAhead } from "./move-ahead.ts";

export default async function onReading(ctx: Context, input: HookInput): Promise<undefined> {
  const reading = parseReading(input.reading);
  if (!reading) return;
  const roster = await reconcileQuietly(ctx);
  const current = sessionAccount(ctx, roster);
  if (!current) return;
  const candidates = isPinned(ctx) ? [current] : liveDuring(ctx, roster, reading);
  const server = candidates && soleMatch(withUsage(ctx, candidates), reading);
  if (!server) return;
  updateUsage(ctx, server.id, (usage) => withSessionReading(usage, reading.limits, reading.readAt));
  // A full window comes with a refusal, and the resend switches for that.
  const hasRoom = reading.limits.every(({ percent }) => percent < 100);
  if (usesKeychain(ctx) && !isPinned(ctx) && hasRoom) await moveAhead(ctx, { model: reading.model, source: "replies" });
}

/** The accounts that the request can have gone to. Nothing if one of them is unregistered, or not yet in the log. */
function liveDuring(
  ctx: Context,
  { accounts, live }: Roster,
  { sentAfter, readAt }: SessionReading,
): Account[] | undefined {
  if (readPendingSwitch(ctx)) return undefined;
  const since = sentAfter - loginCacheMs(ctx);
  const switches = readSwitches(ctx, { since });
  const ids = new Set([
    switches.findLast(({ at }) => at > readAt)?.from?.id ?? live?.id,
    ...switches.flatMap(({ at, from }) => (at <= readAt && from ? [from.id] : [])),
  ]);
  const candidates = accounts.filter(({ id }) => ids.has(id));
  return candidates.length === ids.size ? candidates : undefined;
}

// Each account's week ends at a time of its own, which can settle what the timing leaves open.
function soleMatch(candidates: Metered[], { limits, readAt }: SessionReading): Account | undefined {
  const weekEndsAt = limits.find(({ kind }) => kind === "weekly")?.resetsAt;
  const [match, ...others] = candidates.filter(({ account, usage }) => {
    const known = usage.windows.find(({ kind, resetsAt = 0 }) => kind === "weekly" && resetsAt > readAt);
    // Only logins are probed, so another kind of account may have a wrong reset time on record.
    return account.kind !== "login" || !known || weekEndsAt === undefined || isSameReset(known.resetsAt, weekEndsAt);
  });
  return others.length === 0 ? match?.account : undefined;
}
