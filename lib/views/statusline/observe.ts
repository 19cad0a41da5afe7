// Records what a session's payload tells, and works out the figures to show for it.
import { reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import { markWorking, type Roster } from "../../accounts/logins/roster.ts";
import { writeGauge } from "../../accounts/usage/gauge.ts";
import { type Payer, whoPays } from "../../accounts/usage/payer.ts";
import { glanceAtUsage, type Metered, updateUsage } from "../../accounts/usage/record.ts";
import { NO_USAGE, type Usage, withSessionReading, withSuccess } from "../../accounts/usage/usage.ts";
import { TOKEN } from "../../clients/claude/login-override.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readOwnMove } from "../../features/swap/last-move.ts";
import { KEYCHAIN_CACHE_MS, usesKeychain } from "../../os/keychain.ts";
import { attribute, type Sighting, type Verdict } from "./attribution.ts";

export type Standing = {
  payer: Payer;
  /** The payer's. */
  usage: Usage;
  /** Every registered account, the payer among them. */
  accounts: Metered[];
  activeAt: number;
};

/** `startedAt` is when the client's process began. */
export async function observe(ctx: Context, input: StatuslineInput, startedAt: number | undefined): Promise<Standing> {
  const roster = await reconcileQuietly(ctx);
  const records = glanceAtUsage(ctx);
  const accounts = roster.accounts.map((account) => ({ account, usage: records[account.id] ?? NO_USAGE }));
  // Limits belong to the client's process, which outlives a session's id.
  const key = input.sessionId && (ctx.env.CLAUDE_PID ?? input.sessionId);
  const noted = key ? readNote<Sighting>(ctx, "sighting", key) : undefined;
  const last = noted?.startedAt === (startedAt ?? noted?.startedAt) ? noted : undefined;
  const payer = findPayer(ctx, roster, { startedAt, isOnToken: last?.isOnToken === true });
  const { account } = payer;
  const known = accounts.find((one) => one.account === account)?.usage ?? NO_USAGE;
  const now = ctx.now();
  // Only a login is probed, so only there would a wrong end of the week be put right.
  const weekEndsAt = account?.kind === "login" ? endOfWeek(known, now) : undefined;

  const movedAt = payer.source === "home" ? (readOwnMove(ctx)?.at ?? 0) : 0;
  const tenure = { payerId: payerId(payer), since: Math.max(payer.since, movedAt), weekEndsAt };
  const verdict = attribute(input, last, { tenure, startedAt: startedAt ?? last?.startedAt, now });
  const hasOddReply = input.replyMark && verdict.sighting.servedBy === undefined;
  const mayBeOnToken = hasOddReply && account?.kind === "login" && (startedAt ?? 0) >= payer.since;
  const isOnToken = last?.isOnToken || (mayBeOnToken && (await ranOnToken(input)));
  const sighting = { ...verdict.sighting, ...(isOnToken && { isOnToken, servedBy: payerId({ stranger: TOKEN }) }) };

  const change = (usage: Usage): Usage => withVerdict(usage, verdict, input.modelId);
  await quietly(ctx, "statusline", () => {
    if (account && change(known) !== known) updateUsage(ctx, account.id, change);
    if (account && verdict.sentAt !== undefined) markWorking(ctx, account);
    if (key && !Bun.deepEquals(sighting, noted)) writeNote(ctx, "sighting", key, sighting);
    const accountId = roster.accounts.find(({ id }) => id === sighting.servedBy)?.id;
    const { sessionId, tokens, windowSize, modelId: model } = input;
    if (sessionId) writeGauge(ctx, sessionId, { tokens, windowSize, model, accountId });
  });

  const ownLimits = sighting.servedBy === tenure.payerId ? input.limits : [];
  return {
    payer: account && verdict.sentAt !== undefined ? { ...payer, account: { ...account, rejected: undefined } } : payer,
    usage: account ? change(known) : withSessionReading(NO_USAGE, ownLimits, sighting.activeAt),
    accounts,
    activeAt: sighting.activeAt,
  };
}

// The client hides CLAUDE_CODE_OAUTH_TOKEN from what it runs, so only the transcript can tell.
async function ranOnToken({ transcriptPath }: StatuslineInput): Promise<boolean> {
  const { runsOnToken } = await import("../../clients/claude/last-request.ts");
  return transcriptPath !== undefined && runsOnToken(transcriptPath) === true;
}

function withVerdict(usage: Usage, { sighting, readAt, sentAt }: Verdict, model: string | undefined): Usage {
  const read = readAt === undefined ? usage : withSessionReading(usage, sighting.limits, readAt);
  return sentAt === undefined ? read : withSuccess(read, model, sentAt);
}

function endOfWeek(usage: Usage, now: number): number | undefined {
  return usage.windows.find(({ kind, resetsAt = 0 }) => kind === "weekly" && resetsAt > now)?.resetsAt;
}

// The payer of the session that asked for a render, and since when its requests have gone there.

/** A request that began at `since` or later went to this payer. */
export type DatedPayer = Payer & { since: number };

export function findPayer(
  ctx: Context,
  roster: Roster,
  session: { startedAt?: number; isOnToken: boolean },
): DatedPayer {
  const payer: Payer = session.isOnToken ? { source: "override", stranger: TOKEN } : whoPays(ctx, roster);
  if (payer.source !== "live") return { ...payer, since: 0 };
  const mayHaveCached = usesKeychain(ctx) && (session.startedAt ?? 0) < roster.liveSince;
  return { ...payer, since: roster.liveSince + (mayHaveCached ? KEYCHAIN_CACHE_MS : 0) };
}

/** Tells payers apart, registered or not. */
export function payerId({ account, stranger }: Pick<Payer, "account" | "stranger">): string {
  return account?.id ?? `stranger:${stranger}`;
}
