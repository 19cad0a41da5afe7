// Decides which account the limits in a statusline payload belong to. The payload names no account, and after a swap
// it repeats the old account's limits until the next reply.

import { isSameReset } from "../../accounts/usage/usage.ts";
import type { Limit } from "../../clients/claude/limits.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import { SECOND } from "../../core/time.ts";

/** What the last render saw of one client process. */
export type LastRender = Pick<StatuslineInput, "sessionId" | "promptId" | "limits" | "replyMark" | "requestMs"> & {
  /** Distinguishes the process from an earlier one that had the same id. */
  startedAt?: number;
  /** The payer whose limits these are, if that is known. */
  servedBy?: string;
  /** Set once the process is found to run on a token from its environment. */
  isOnToken?: boolean;
  /** The earliest time at which the conversation's next request can have begun. */
  repliedAt: number;
  /** When the last prompt or reply was seen. */
  activeAt: number;
};

/** Whoever pays for the requests that the session sends now. */
export type CurrentPayer = {
  payerId: string;
  /** A request that began at this time or later went to this payer. */
  since: number;
  /** When the payer's current week is known to end. */
  weekEndsAt?: number;
};

export type Attribution = {
  seen: LastRender;
  /** When the client received the limits. It is set only if they are new and belong to the current payer. */
  readAt?: number;
  /** The earliest time at which the request can have begun. It is set only if the current payer has just answered one. */
  sentAt?: number;
};

// The client waits 300 ms before a render, and rounds the time of its cache to a second.
const CLOCK_SLACK = SECOND;

export function attribute(
  input: StatuslineInput,
  last: LastRender | undefined,
  { current, startedAt, now }: { current: CurrentPayer; startedAt?: number; now: number },
): Attribution {
  const { sessionId, promptId, limits, replyMark, requestMs } = input;
  const replyMs = last ? timeOfNewReply(input, last) : undefined;
  const hasReplied = replyMs !== undefined;
  const endedAt = Math.min(now, input.cachedAt ?? now);
  const earliest = Math.min(now, last?.repliedAt ?? startedAt ?? 0);
  const sentAt = hasReplied ? Math.max(earliest, endedAt - CLOCK_SLACK - replyMs) : earliest;
  const isNew = hasReplied || !Bun.deepEquals(limits, last?.limits);
  const servedBy = isNew ? whoServed(limits, sentAt, last, current) : last?.servedBy;
  const isPayers = isNew && servedBy === current.payerId;
  return {
    seen: {
      sessionId,
      promptId,
      limits,
      replyMark,
      requestMs,
      startedAt,
      servedBy,
      repliedAt: hasReplied ? Math.max(earliest, endedAt - CLOCK_SLACK) : earliest,
      activeAt: !last || hasReplied || promptId !== last.promptId ? now : last.activeAt,
    },
    readAt: isPayers ? (last && !hasReplied ? now : endedAt) : undefined,
    sentAt: isPayers && hasReplied ? sentAt : undefined,
  };
}

// /clear and /resume bring another session's totals, which do not mean that a request was made.
function timeOfNewReply(input: StatuslineInput, last: LastRender): number | undefined {
  const isNew = input.sessionId === last.sessionId && input.replyMark && input.replyMark !== last.replyMark;
  return isNew && input.requestMs > last.requestMs ? input.requestMs - last.requestMs : undefined;
}

// Each account's week ends at a different time, so that time can identify the account when the request's timing cannot.
function whoServed(
  limits: Limit[],
  sentAt: number,
  last: LastRender | undefined,
  current: CurrentPayer,
): string | undefined {
  const [weekEndsAt, lastWeekEndsAt] = [limits, last?.limits].map(
    (some) => some?.find((limit) => limit.kind === "weekly")?.resetsAt,
  );
  const previous = last?.servedBy === current.payerId ? undefined : last?.servedBy;
  const isPreviousWeek = isSameReset(weekEndsAt, lastWeekEndsAt);
  const isPayersWeek = isSameReset(weekEndsAt, current.weekEndsAt);
  const contradicts = weekEndsAt !== undefined && current.weekEndsAt !== undefined && !isPayersWeek;
  const confirms = isPayersWeek && lastWeekEndsAt !== undefined && !isPreviousWeek;
  if (!contradicts && (confirms || sentAt >= current.since)) return current.payerId;
  return isPreviousWeek || weekEndsAt === undefined ? previous : undefined;
}
