// Works out who pays for a session, saves the usage figures from its payload, and returns the figures to show.

import { reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import { markWorking, type Roster } from "../../accounts/logins/roster.ts";
import { writeContextFill } from "../../accounts/usage/context-fill.ts";
import { type Payer, whoPays } from "../../accounts/usage/payer.ts";
import { type Metered, updateUsage, withUsage } from "../../accounts/usage/record.ts";
import { NO_USAGE, type Usage, withSessionReading, withSuccess } from "../../accounts/usage/usage.ts";
import { runsOnToken } from "../../clients/claude/last-request.ts";
import { callerSetup, hasHiddenToken, TOKEN } from "../../clients/claude/login-override.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readOwnMove } from "../../features/swap/last-move.ts";
import { loginCacheMs } from "../../os/keychain.ts";
import { type Attribution, attribute, type LastRender } from "./attribution.ts";

/** `usage` is the payer's, and `accounts` are all the registered ones. */
export type SessionUsage = {
  payer: Payer;
  usage: Usage;
  accounts: Metered[];
  activeAt: number;
  /** Whether the next request goes to another organization than the last reply came from. */
  hasChangedOrganization: boolean;
};

/** `startedAt` is when the client's process began. */
export async function observe(
  ctx: Context,
  input: StatuslineInput,
  startedAt: number | undefined,
): Promise<SessionUsage> {
  const roster = await reconcileQuietly(ctx);
  const accounts = withUsage(ctx, roster.accounts);
  // Limits belong to the client's process, which outlives a session's id.
  const key = input.sessionId && (ctx.env.CLAUDE_PID ?? input.sessionId);
  const noted = key ? readNote<LastRender>(ctx, "sighting", key) : undefined;
  const last = noted?.startedAt === (startedAt ?? noted?.startedAt) ? noted : undefined;
  const setup = callerSetup(ctx);
  const stored = whoPays(ctx, roster, setup);
  const hasToken = last ? last.isOnToken : stored.source !== "override" && hasHiddenToken(ctx, setup);
  const payer: Payer = hasToken ? { source: "override", otherName: TOKEN } : stored;
  const since = payer.source === "live" ? servedSince(ctx, roster, startedAt) : 0;
  const { account } = payer;
  const known = accounts.find((one) => one.account === account)?.usage ?? NO_USAGE;
  const now = ctx.now();
  const week = known.windows.find(({ kind, resetsAt = 0 }) => kind === "weekly" && resetsAt > now);
  // Usage is fetched only for logins. For another kind of account, a wrong end of the week would never be corrected.
  const weekEndsAt = account?.kind === "login" ? week?.resetsAt : undefined;

  const movedAt = payer.source === "home" ? (readOwnMove(ctx)?.at ?? 0) : 0;
  const current = { payerId: payerId(payer), since: Math.max(since, movedAt), weekEndsAt };
  const attribution = attribute(input, last, { current, startedAt: startedAt ?? last?.startedAt, now });
  const hasOddReply = input.replyMark && attribution.seen.servedBy === undefined;
  const mayBeOnToken = hasOddReply && account?.kind === "login" && (startedAt ?? 0) >= since;
  // A token that the client was given after its start shows only in the transcript.
  const isOnToken = hasToken || (mayBeOnToken && !!input.transcriptPath && runsOnToken(input.transcriptPath));
  const seen = { ...attribution.seen, ...(isOnToken && { isOnToken, servedBy: payerId({ otherName: TOKEN }) }) };

  const server = roster.accounts.find(({ id }) => id === seen.servedBy);
  const change = (usage: Usage): Usage => withAttribution(usage, attribution, input.modelId);
  await quietly(ctx, "statusline", () => {
    if (account && change(known) !== known) updateUsage(ctx, account.id, change);
    if (account && attribution.sentAt !== undefined) markWorking(ctx, account);
    if (key && !Bun.deepEquals(seen, noted)) writeNote(ctx, "sighting", key, seen);
    const { sessionId, tokens, windowSize, modelId: model } = input;
    if (sessionId) writeContextFill(ctx, sessionId, { tokens, windowSize, model, accountId: server?.id });
  });

  const ownLimits = seen.servedBy === current.payerId ? input.limits : [];
  return {
    payer:
      account && attribution.sentAt !== undefined ? { ...payer, account: { ...account, rejected: undefined } } : payer,
    usage: account ? change(known) : withSessionReading(NO_USAGE, ownLimits, seen.activeAt),
    accounts,
    activeAt: seen.activeAt,
    hasChangedOrganization: !!server && !!account && server.organizationUuid !== account.organizationUuid,
  };
}

function withAttribution(usage: Usage, { seen, readAt, sentAt }: Attribution, model: string | undefined): Usage {
  const read = readAt === undefined ? usage : withSessionReading(usage, seen.limits, readAt);
  return sentAt === undefined ? read : withSuccess(read, model, sentAt);
}

/** A request that the session began at this time or later went to the live account. */
function servedSince(ctx: Context, { liveSince }: Roster, startedAt = 0): number {
  return liveSince + (startedAt < liveSince ? loginCacheMs(ctx) : 0);
}

/** An id for any payer, registered or not. */
function payerId({ account, otherName }: Pick<Payer, "account" | "otherName">): string {
  return account?.id ?? `stranger:${otherName}`;
}
