// Decides whose figures a session is showing. The payload names no account, and after a swap it repeats the old one's.

import { isSameReset } from "../../accounts/usage/usage.ts";
import type { Limit } from "../../clients/claude/limits.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import { SECOND } from "../../core/time.ts";

/** What the last render saw of one client process. */
export type Sighting = Pick<StatuslineInput, "sessionId" | "promptId" | "limits" | "replyMark" | "requestMs"> & {
  /** Tells the process from an earlier one with the same id. */
  startedAt?: number;
  /** The payer whose limits these are, if that is known. */
  servedBy?: string;
  /** Set once the process is found to run on a token from its environment. */
  isOnToken?: boolean;
  /** No later request of the conversation began before this. */
  repliedAt: number;
  /** When the last prompt or reply was seen. */
  activeAt: number;
};

/** Whoever pays for the requests that the session sends now. */
export type Tenure = {
  payerId: string;
  /** A request that began at this time or later went to this payer. */
  since: number;
  /** When the payer's current week is known to end. */
  weekEndsAt?: number;
};

export type Verdict = {
  sighting: Sighting;
  /** Set when the limits are the payer's and were not seen before: when the client got them. */
  readAt?: number;
  /** Set when the payer has just answered a request: a time before which it cannot have begun. */
  sentAt?: number;
};

// The client waits 300 ms before a render, and rounds the time of its cache to a second.
const CLOCK_SLACK = SECOND;

export function attribute(
  input: StatuslineInput,
  last: Sighting | undefined,
  { tenure, startedAt, now }: { tenure: Tenure; startedAt?: number; now: number },
): Verdict {
  const { sessionId, promptId, limits, replyMark, requestMs } = input;
  const replyMs = last ? timeOfNewReply(input, last) : undefined;
  const hasReplied = replyMs !== undefined;
  const endedAt = Math.min(now, input.cachedAt ?? now);
  const earliest = Math.min(now, last?.repliedAt ?? startedAt ?? 0);
  const sentAt = hasReplied ? Math.max(earliest, endedAt - CLOCK_SLACK - replyMs) : earliest;
  const isNew = hasReplied || !Bun.deepEquals(limits, last?.limits);
  const servedBy = isNew ? whoServed(limits, sentAt, last, tenure) : last?.servedBy;
  const isPayers = isNew && servedBy === tenure.payerId;
  return {
    sighting: {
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

// /clear and /resume bring another session's totals, which tell of no new request.
function timeOfNewReply(input: StatuslineInput, last: Sighting): number | undefined {
  const isNew = input.sessionId === last.sessionId && input.replyMark && input.replyMark !== last.replyMark;
  return isNew && input.requestMs > last.requestMs ? input.requestMs - last.requestMs : undefined;
}

// Each account's week ends at a time of its own, which can settle what the timing leaves open.
function whoServed(limits: Limit[], sentAt: number, last: Sighting | undefined, tenure: Tenure): string | undefined {
  const [weekEndsAt, lastWeekEndsAt] = [limits, last?.limits].map(
    (some) => some?.find((limit) => limit.kind === "weekly")?.resetsAt,
  );
  const previous = last?.servedBy === tenure.payerId ? undefined : last?.servedBy;
  const isPreviousWeek = isSameReset(weekEndsAt, lastWeekEndsAt);
  const isPayersWeek = isSameReset(weekEndsAt, tenure.weekEndsAt);
  const contradicts = weekEndsAt !== undefined && tenure.weekEndsAt !== undefined && !isPayersWeek;
  const confirms = isPayersWeek && lastWeekEndsAt !== undefined && !isPreviousWeek;
  if (!contradicts && (confirms || sentAt >= tenure.since)) return tenure.payerId;
  return isPreviousWeek || weekEndsAt === undefined ? previous : undefined;
}
